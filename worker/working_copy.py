"""Carries the open file, as it is at this moment, to a background Blender."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np

from ..blendfile import open_blend
from ..errors import BrdfError
from ..nodes.color_spaces import working_space
from ..progress import Progress, silent
from .job import Job

T = TypeVar("T")


@dataclass(frozen=True)
class PaintedImage:
    """Unsaved pixels, which a .blend file does not hold."""

    name: tuple[str, str | None]
    """The key in `bpy.data.images`: its name, and the name of its library."""
    file: Path


@dataclass(frozen=True)
class WorkingCopy:
    file: Path
    painted: tuple[PaintedImage, ...]


def save(folder: Path) -> WorkingCopy:
    """Changes nothing in the open file, nor its path, nor whether it counts as saved."""
    file = folder / (Path(bpy.data.filepath).name or "untitled.blend")
    preferences = bpy.context.preferences
    try:
        with (
            _without_save_handlers(),
            _set(bpy.data, "use_autopack", False),
            _set(preferences, "is_dirty", preferences.is_dirty),
            _set(preferences.filepaths, "file_preview_type", "NONE"),
        ):
            bpy.ops.wm.save_as_mainfile(
                filepath=str(file), copy=True, relative_remap=True, compress=False
            )
        dirty = [image for image in bpy.data.images if image.is_dirty and image.users]
        painted = [_save_pixels(image, folder / f"painted{i}") for i, image in enumerate(dirty)]
    except (OSError, RuntimeError) as error:
        cause = str(error).strip().removeprefix("Error: ").partition("\n")[0]
        raise BrdfError(f"cannot save a working copy in {folder.parent}: {cause}") from error
    return WorkingCopy(file, tuple(painted))


def run_on(copy: WorkingCopy, job: Job[T], progress: Progress = silent) -> T:
    """Completes the copy, and then runs a job that reads it."""
    complete(copy)
    return job(progress)


def complete(copy: WorkingCopy) -> Path:
    """Packs the painted images into the copy. It replaces this Blender's open file."""
    if copy.painted:
        open_blend(copy.file)
        for painted in copy.painted:
            _load_pixels(painted)
        bpy.ops.wm.save_mainfile(compress=False)
    return copy.file


def _save_pixels(image: bpy.types.Image, stem: Path) -> PaintedImage:
    name = image.name, image.library.name if image.library else None
    if image.source == "TILED":  # `pixels` reaches only the first tile.
        file = stem.with_suffix(".<UDIM>.tile")
        image.save(filepath=str(file), quality=100, save_copy=True)
        return PaintedImage(name, file)
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    file = stem.with_suffix(".npy")
    np.save(file, pixels if image.is_float else (pixels * 255 + 0.5).astype(np.uint8))
    return PaintedImage(name, file)


def _load_pixels(painted: PaintedImage) -> None:
    name, library = painted.name
    image = next(
        image
        for image in bpy.data.images
        if image.name == name and (image.library and image.library.name) == library
    )
    if image.library:  # Changes to linked data are not saved.
        image = image.make_local()
    if image.source == "TILED":
        if image.packed_files:
            image.unpack(method="REMOVE")
        image.filepath = str(painted.file)
        image.pack()
        return
    pixels = np.load(painted.file)
    is_float = pixels.dtype == np.float32
    if is_float and not image.colorspace_settings.is_data:
        # Float pixels are linear and premultiplied whatever the file was, and are packed so.
        image.colorspace_settings.name = working_space()
        if image.alpha_mode == "STRAIGHT":
            image.alpha_mode = "PREMUL"
    height, width = pixels.shape[:2]
    if tuple(image.size) != (width, height):
        image.scale(width, height)
    image.pixels.foreach_set(pixels.ravel() if is_float else pixels.ravel() / np.float32(255))
    image.pack()


@contextmanager
def _without_save_handlers() -> Iterator[None]:
    """The user has not saved. A handler that exports would also start this check again."""
    handlers = bpy.app.handlers
    lists = handlers.save_pre, handlers.save_post, handlers.save_post_fail
    before = [one.copy() for one in lists]
    for one in lists:
        one.clear()
    try:
        yield
    finally:
        for one, functions in zip(lists, before, strict=True):
            one[:] = functions


@contextmanager
def _set(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
