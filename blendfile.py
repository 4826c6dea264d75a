"""Reads Blender's data: a file in place of the open one, and its arrays."""

import errno
import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .errors import BrdfError
from .outputs import note_inputs, staged

BAKED = "gltf_brdf_bake"
"""The custom property of an image that shows a bake. It holds the file's name."""

_NUMBERED = re.compile(r"<UDIM>|<UVTILE>|\d+(?=\D*$)")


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
    note_inputs(source_files())


def save_blend(output: Path, **options: Any) -> None:
    """Saves a copy of the open file, whole or not at all. `options` are those of Save As."""
    with staged(output.parent) as scratch:
        # Not inside the scratch folder: Blender makes relative paths right for where it saves.
        file = scratch.absolute().with_name(f"{scratch.name}.blend")
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(file), copy=True, **options)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0].removeprefix("Error: ")
            if reason != os.strerror(errno.ENOENT):  # After a failed write, its errno is stale.
                reason = reason.replace(file.name, output.name)
                raise BrdfError(f"cannot write {output}: {reason}") from error
        if not _is_whole(file):
            raise BrdfError(f"cannot write {output}: only a part was saved, as on a full disk")
        file.rename(scratch / output.name)


def _is_whole(file: Path) -> bool:
    """Blender does not report every failed write. To list a file, it walks it to its end."""
    try:
        with bpy.data.temp_data() as data, data.libraries.load(str(file)):
            return True
    except OSError:
        return False


def source_files() -> set[Path]:
    """The open file and all that it refers to, with each tile and frame of its images.

    The bakes that it shows are left out, since baking again is meant to replace them.
    """
    files = {Path(name) for name in (bpy.data.filepath, *bpy.utils.blend_paths(absolute=True))}
    bakes: set[Path] = set()
    for image in bpy.data.images:
        files.update(own := image_files(image))  # a packed image's file may be its only master
        bakes.update(file.resolve() for file in own if file.name == image.get(BAKED))
    return {file for file in files - {Path()} if not (bakes and file.resolve() in bakes)}


def image_files(image: Any) -> list[Path]:
    """The path as the image has it, and then each tile or frame."""
    if not image.filepath:
        return []
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    if image.source not in ("TILED", "SEQUENCE"):
        return [path]
    pattern = "*".join(map(glob.escape, _NUMBERED.split(path.stem)))
    return [path, *path.parent.glob(pattern + glob.escape(path.suffix))]


def full_path(block: Any) -> str:
    """The file of an image or a library. A relative path would mean nothing in a working copy."""
    return os.path.normpath(bpy.path.abspath(block.filepath, library=block.library))


@contextmanager
def staying_in_scene() -> Iterator[None]:
    """Comes back to the active scene, its view layer and its frame."""
    window, scene, layer = bpy.context.window, bpy.context.scene, bpy.context.view_layer
    frame = scene.frame_current
    try:
        yield
    finally:
        if (window.scene, window.view_layer) != (scene, layer):
            window.scene = scene
            window.view_layer = layer
        if scene.frame_current != frame:  # Use Current Frame leaves it at an animation's end.
            scene.frame_set(frame)


def values(collection: Any, name: str, width: int, dtype: Any = np.float32) -> np.ndarray:
    """One property of every element of a collection, as (elements, width)."""
    array = np.empty((len(collection), width), dtype)
    collection.foreach_get(name, array.ravel())
    return array
