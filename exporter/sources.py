"""Brings the images that an export refers to within its reach."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..blendfile import image_files


@contextmanager
def images_within_reach(folder: Path) -> Iterator[None]:
    """Puts copies in `folder` in place of the images to which it has no relative path.

    Keep Originals drops the images that lie on another of Windows' drives than the export.
    """
    moved = {}
    try:
        for number, image in enumerate(bpy.data.images):
            if (files := image_files(image)) and not _has_relative_path(files[0], folder):
                (copies := folder / f"original{number}").mkdir(parents=True)
                for file in filter(Path.is_file, files):
                    shutil.copyfile(file, copies / file.name)
                moved[image], image.filepath_raw = image.filepath_raw, str(copies / files[0].name)
        yield
    finally:
        for image, path in moved.items():
            image.filepath_raw = path


def _has_relative_path(file: Path, folder: Path) -> bool:
    try:
        return bool(os.path.relpath(file, folder))
    except ValueError:
        return False
