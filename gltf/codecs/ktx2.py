"""The images of KHR_texture_basisu, through opengl_basisu."""

import struct

import numpy as np

from .library import CodecError, library, require_image_size

_DAMAGED = "is a damaged KTX2 image, or holds neither ETC1S nor UASTC"

_HEADER = struct.Struct("<20xII20xI44xQ")
"""Width, height, where the format's description lies, and the largest level's inflated length."""

_OPAQUE_ETC1S = 44, 163
"""The length of a description with one channel, and ETC1S's colour model."""


def size(data: bytes) -> tuple[int, int]:
    """Width and height."""
    return _header(data)[:2]


def gpu_texel_bytes(data: bytes) -> float:
    """Opaque ETC1S is transcoded to BC1 or ETC1, and the rest to formats twice their size."""
    description = data[_header(data)[2] :][:13]
    return 0.5 if tuple(description[::12]) == _OPAQUE_ETC1S else 1.0


def decode(data: bytes) -> np.ndarray:
    """The largest level as (height, width, 4) uint8."""
    basisu = library("opengl_basisu", "a KTX2 image")
    width, height, _, inflated = _header(data)
    require_image_size(width, height)
    if inflated > (width + 3) * (height + 3):  # UASTC has a byte a texel
        raise CodecError(_DAMAGED)
    try:
        return basisu.open(data).transcode(basisu.Target.RGBA8).data
    except ValueError as error:
        raise CodecError(_DAMAGED) from error


def _header(data: bytes) -> tuple[int, int, int, int]:
    if len(data) < _HEADER.size:
        raise CodecError(_DAMAGED)
    return _HEADER.unpack_from(data)
