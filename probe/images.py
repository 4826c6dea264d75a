"""Finds the images of a material that Cycles cannot load."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import OpenImageIO as oiio

from ..errors import BrdfError
from ..nodes.graph.links import Place, Port, upstream


def missing_images(port: Port) -> Iterator[tuple[Place, str]]:
    """Each image node behind an input that has nothing to show, and a phrase that says why."""
    for place in dict.fromkeys(output.place for output in upstream(port)):
        if place.kind in ("TexImage", "TexEnvironment") and (reason := problem(place.node.image)):
            yield place, reason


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
