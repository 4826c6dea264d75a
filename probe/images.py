"""What an image is, and whether Cycles can load it."""

import re
from pathlib import Path
from typing import Any

import bpy
import OpenImageIO as oiio

from ..blendfile import full_path
from ..errors import BrdfError
from ..nodes.color_spaces import encoding_of, space_of
from .material.tree import ImageInfo

FILM_FRAME = "shown_frame"
"""Stands in a path for the frame of its film that an image node shows."""


def image_info(node: Any) -> ImageInfo:
    image = node.image
    width, height = image.size
    if image.source == "SEQUENCE" and (header := _header(_frame_file(image, shown_frame(node)))):
        width, height = header.width, header.height  # Blender's own are those of frame 0
    return ImageInfo(
        image.name_full,
        (width, height),
        space_of(image),
        encoding_of(image),
        image.alpha_mode,
        image.depth in (16, 32, 64, 128) and image.channels == 4,
        image.file_format,
        image.source,
    )


def image_file(image: Any) -> bytes | None:
    """The file of a still image, if Cycles reads that very file."""
    if image.source != "FILE" or image.is_dirty:
        return None
    return image.packed_file.data if image.packed_file else Path(full_path(image)).read_bytes()


def require_image(node: Any, owner: str) -> None:
    """Cycles paints a missing image magenta, which would bake without complaint.

    `owner` names the node's material or world.
    """
    if (
        getattr(node, "image", None)
        and not node.mute
        and (reason := problem(node.image, shown_frame(node)))
    ):
        raise BrdfError(f'"{node.name}" in {owner} {reason}')


def shows_film(node: Any) -> bool:
    """Whether it is an image node with a sequence or a movie."""
    return bool(getattr(node, "image", None)) and node.image.source in ("SEQUENCE", "MOVIE")


def shown_frame(node: Any, scene_frame: int | None = None) -> int:
    """The frame of a sequence or a movie that an image node shows then, or now."""
    user = node.image_user
    if not user.frame_duration:
        return 0
    now = bpy.context.scene.frame_current if scene_frame is None else scene_frame
    frame = now - user.frame_start + 1
    if user.use_cyclic:
        frame = (frame - 1) % user.frame_duration + 1
    return min(max(frame, 0), user.frame_duration) + user.frame_offset


def hold_frame(node: Any, frame: int) -> None:
    """Makes an image node show one frame of its film, whatever the scene's frame."""
    user = node.image_user
    user.frame_offset, user.frame_duration, user.use_cyclic = frame - 1, 1, True


def problem(image: Any, frame: int | None = None) -> str | None:
    """Why an image cannot be loaded, as a phrase about whatever uses it."""
    if image is None:
        return "has no image"
    if image.is_missing:
        return f'needs "{image.name}" from a library that is missing'
    if image.packed_files or image.source in ("GENERATED", "VIEWER"):
        return None
    path = full_path(image)
    if image.source == "MOVIE":
        return None if Path(path).is_file() else f'needs "{path}", which is missing'
    if image.source == "SEQUENCE" and frame is not None:
        is_there = _header(_frame_file(image, frame))
        return None if is_there else f'needs frame {frame} of "{path}", which is missing'
    for number in [tile.number for tile in image.tiles] if image.source == "TILED" else [1001]:
        row, column = divmod(number - 1001, 10)
        file = path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        if not _header(file) and not (image.source == "FILE" and image.size[0]):
            state = "cannot be read" if Path(file).is_file() else "is missing"
            return f'needs "{path}", which {state}'
    return None


def _frame_file(image: Any, frame: int) -> str:
    """The last number in a sequence's file name is the frame."""
    last_number = r"\d+(?=[^\d/\\]*\.\w+$)"
    return re.sub(last_number, lambda old: f"{frame:0{len(old[0])}}", full_path(image))


def _header(file: str) -> Any:
    """None if the file cannot be read. Asking Blender would decode the whole image."""
    reader = oiio.ImageInput.open(file.replace("\\", "/"))
    if reader is None:
        oiio.geterror()  # else it is printed at exit
        return None
    return oiio.ImageSpec(reader.spec())
