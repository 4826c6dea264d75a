"""The files that an export reads."""

import glob
import re
from pathlib import Path

import bpy

_NUMBERED = re.compile(r"<UDIM>|<UVTILE>|\d+(?=\D*$)")


def source_files() -> set[Path]:
    """The open file and all that it refers to, with each tile and frame of its images."""
    files = {Path(name) for name in (bpy.data.filepath, *bpy.utils.blend_paths(absolute=True))}
    for image in (image for image in bpy.data.images if image.filepath):
        path = Path(bpy.path.abspath(image.filepath, library=image.library))
        files.add(path)  # a packed image's file may be its only master
        if image.source in ("TILED", "SEQUENCE"):
            pattern = "*".join(map(glob.escape, _NUMBERED.split(path.stem)))
            files.update(path.parent.glob(pattern + glob.escape(path.suffix)))
    return files - {Path()}
