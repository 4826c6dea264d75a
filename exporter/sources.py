"""The files that an export reads."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

_NUMBERED = re.compile(r"<UDIM>|<UVTILE>|\d+(?=\D*$)")


def source_files() -> set[Path]:
    """The open file and all that it refers to, with each tile and frame of its images."""
    files = {Path(name) for name in (bpy.data.filepath, *bpy.utils.blend_paths(absolute=True))}
    for image in bpy.data.images:
        files.update(_files_of(image))  # a packed image's file may be its only master
    return files - {Path()}


@contextmanager
def images_within_reach(folder: Path) -> Iterator[None]:
    """Puts copies in `folder` in place of the images to which it has no relative path.

    Keep Originals drops the images that lie on another of Windows' drives than the export.
    """
    moved = {}
    try:
        for number, image in enumerate(bpy.data.images):
            if (files := _files_of(image)) and not _has_relative_path(files[0], folder):
                (copies := folder / f"original{number}").mkdir(parents=True)
                for file in filter(Path.is_file, files):
                    shutil.copyfile(file, copies / file.name)
                moved[image], image.filepath_raw = image.filepath_raw, str(copies / files[0].name)
        yield
    finally:
        for image, path in moved.items():
            image.filepath_raw = path


def _files_of(image: Any) -> list[Path]:
    """The path as the image has it, and then each tile or frame."""
    if not image.filepath:
        return []
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    if image.source not in ("TILED", "SEQUENCE"):
        return [path]
    pattern = "*".join(map(glob.escape, _NUMBERED.split(path.stem)))
    return [path, *path.parent.glob(pattern + glob.escape(path.suffix))]


def _has_relative_path(file: Path, folder: Path) -> bool:
    try:
        return bool(os.path.relpath(file, folder))
    except ValueError:
        return False
