"""The images of KHR_texture_basisu, through opengl_basisu."""

import struct

import numpy as np

from .library import CodecError, library, require_image_size

_DAMAGED = "is a damaged KTX2 image, or holds neither ETC1S nor UASTC"

_HEADER = struct.Struct("<20xII16xI48xQ")
"""Width, height, supercompression, and the largest level's length once that is undone."""
_BASIS_LZ = 1


def size(data: bytes) -> tuple[int, int]:
    """Width and height."""
    return _header(data)[:2]


def is_etc1s(data: bytes) -> bool:
    """Otherwise it is UASTC, which is finer and twice the size on the GPU."""
    return _header(data)[2] == _BASIS_LZ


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
