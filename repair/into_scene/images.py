"""The images that a repair packs into the file."""

from typing import Any

import bpy

from ...nodes.color_spaces import set_encoding
from .marks import MADE


def new_image(name: str, data: bytes, is_color: bool) -> Any:
    """`data` is the content of an image file."""
    new = bpy.data.images.new(name, 1, 1)
    try:
        new[MADE] = True
        new.pack(data=data, data_len=len(data))
        new.source, new.alpha_mode = "FILE", "CHANNEL_PACKED"
        set_encoding(new, "srgb" if is_color else "data")
    except BaseException:
        bpy.data.images.remove(new)
        raise
    return new
