"""EXT_meshopt_compression and KHR_meshopt_compression, through the meshopt package."""

import numpy as np

from .library import MAX_DECODED_BYTES, CodecError, library

EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression")

EXPONENTIAL = "EXPONENTIAL"
"""The filter that rounds floats."""

_MAX_RATIO = 1024
"""The format spends at least two bits on each byte of a block of 256 elements."""


def decode(data: bytes, count: int, stride: int, mode: str, filter: str) -> bytes:
    """The content of a buffer view: `count` elements of `stride` bytes."""
    meshopt = library("meshopt", "meshopt geometry")
    if count * stride > MAX_DECODED_BYTES:
        raise CodecError(f"is more than {MAX_DECODED_BYTES >> 30} GB of meshopt geometry")
    if count * stride > _MAX_RATIO * len(data):
        raise CodecError("is damaged meshopt geometry: it is too short for its count")
    try:
        return meshopt.decode_gltf_buffer(data, count, stride, mode, filter).tobytes()
    except (ValueError, RuntimeError, TypeError) as error:
        raise CodecError(f"is damaged meshopt geometry: {error}") from error


def largest_step(unfiltered: bytes) -> float:
    """Of the grids to which the exponential filter has rounded the floats of a view."""
    words = np.frombuffer(unfiltered, "<i4")
    exponents = words[words << 8 != 0] >> 24  # that of a zero means nothing
    return 2.0 ** int(exponents.max()) if len(exponents) else 0.0
