"""Baked files as images of the open file."""

import json
from pathlib import Path

import bpy

from ..blendfile import BAKED
from ..contents import is_as_recorded, record
from ..nodes.color_spaces import set_encoding


def load(path: Path, *, pack: bool) -> bpy.types.Image:
    """A new image, which takes the place only of an untouched one from the same bake before."""
    earlier = [
        image
        for image in bpy.data.images
        if image.get(BAKED) == path.name
        and not (image.library or image.asset_data)
        and is_as_recorded(image)
        and (image.packed_file or Path(bpy.path.abspath(image.filepath)) == path)
    ]
    image = bpy.data.images.load(str(path), check_existing=False)
    set_encoding(image, "srgb" if _is_srgb(path) else "data")
    image.alpha_mode = "CHANNEL_PACKED"
    image.use_fake_user = True
    image[BAKED] = path.name
    if pack:
        image.pack()
    record(image)
    for old in earlier:
        old.user_remap(image)
        bpy.data.images.remove(old)
    if earlier:
        image.name = path.name
    return image


def _is_srgb(path: Path) -> bool:
    """Pictures to look at are, which have no notes beside them. So is a PNG whose notes say so."""
    notes = path.with_name(f"{path.name}.json")
    if not notes.exists():
        return path.suffix.lower() == ".png"
    return "encoding" in json.loads(notes.read_text(encoding="utf-8"))
