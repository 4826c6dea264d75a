"""Opens a .blend file in this Blender, in place of whatever was open."""

from pathlib import Path

import bpy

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
