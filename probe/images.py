"""What an image is, and whether Cycles can load it."""

from pathlib import Path
from typing import Any

import bpy
import OpenImageIO as oiio

from ..errors import BrdfError
from ..nodes.color_spaces import encoding_of, space_of
from .tree import ImageInfo


def image_info(image: Any) -> ImageInfo:
    width, height = image.size
    return ImageInfo(
        image.name_full,
        (width, height),
        space_of(image),
        encoding_of(image),
        image.alpha_mode,
        image.depth in (16, 32, 64, 128) and image.channels == 4,
        image.file_format,
        image.source,
        problem(image),
    )


def require_image(node: Any, owner: str) -> None:
    """Cycles paints a missing image magenta, which would bake without complaint.

    `owner` names the node's material or world.
    """
    if getattr(node, "image", None) and not node.mute and (reason := problem(node.image)):
        raise BrdfError(f'"{node.name}" in {owner} {reason}')


def problem(image: Any) -> str | None:
    """Why an image cannot be loaded, as a phrase about whatever uses it."""
    if image is None:
        return "has no image"
    if image.is_missing:
        return f'needs "{image.name}" from a library that is missing'
    if image.packed_files or image.source not in ("FILE", "TILED"):
        return None
    path = bpy.path.abspath(image.filepath, library=image.library)
    for number in [tile.number for tile in image.tiles] if image.source == "TILED" else [1001]:
        row, column = divmod(number - 1001, 10)
        file = path.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")
        if not _is_readable(file) and not (image.source == "FILE" and image.size[0]):
            state = "cannot be read" if Path(file).is_file() else "is missing"
            return f'needs "{image.filepath}", which {state}'
    return None


def _is_readable(file: str) -> bool:
    """Reads the header alone, where asking Blender would decode the whole image."""
    reader = oiio.ImageInput.open(file.replace("\\", "/"))
    if reader is None:
        oiio.geterror()  # else it is printed at exit
    return reader is not None
