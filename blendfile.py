"""Reads Blender's data: a file in place of the open one, and its arrays."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .errors import BrdfError


def open_blend(path: Path) -> None:
    """Opens it in Object Mode. Scripts and Python drivers stored in the file do not run."""
    if not path.is_file():
        raise BrdfError("no such file")
    if path.stat().st_size == 0:
        raise BrdfError("the file is empty")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[0].removeprefix("Error: ")
        reason = reason.replace(str(path.absolute()), path.name)
        raise BrdfError(f"not a whole .blend file that this Blender can read ({reason})") from error
    if bpy.context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def values(collection: Any, name: str, width: int, dtype: Any = np.float32) -> np.ndarray:
    """One property of every element of a collection, as (elements, width)."""
    array = np.empty((len(collection), width), dtype)
    collection.foreach_get(name, array.ravel())
    return array
