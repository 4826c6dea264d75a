"""Reads Blender's data: a file in place of the open one, and its arrays."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .errors import BrdfError


def open_blend(path: Path) -> None:
    """Opens it in Object Mode. Scripts and Python drivers stored in the file do not run."""
    if not path.is_file():
        raise BrdfError("no such file")
    if path.suffix.lower() in (".glb", ".gltf"):
        raise BrdfError("this needs the .blend file, and not its export")
    if path.stat().st_size == 0:
        raise BrdfError("the file is empty")
    try:
        # Only the file's own window knows its active view layer, and with that the selection.
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=True, use_scripts=False)
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[0].removeprefix("Error: ")
        reason = reason.replace(str(path.absolute()), path.name)
        raise BrdfError(f"not a whole .blend file that this Blender can read ({reason})") from error
    if bpy.context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def full_path(block: Any) -> str:
    """The file of an image or a library. A relative path would mean nothing in a working copy."""
    return os.path.normpath(bpy.path.abspath(block.filepath, library=block.library))


@contextmanager
def staying_in_scene() -> Iterator[None]:
    """Comes back to the active scene and view layer."""
    window, scene, layer = bpy.context.window, bpy.context.scene, bpy.context.view_layer
    try:
        yield
    finally:
        if (window.scene, window.view_layer) != (scene, layer):
            window.scene = scene
            window.view_layer = layer


def values(collection: Any, name: str, width: int, dtype: Any = np.float32) -> np.ndarray:
    """One property of every element of a collection, as (elements, width)."""
    array = np.empty((len(collection), width), dtype)
    collection.foreach_get(name, array.ravel())
    return array
