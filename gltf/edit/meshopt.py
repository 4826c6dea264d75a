"""Compresses new geometry with meshopt, for a file that came with it."""

from typing import Any

import numpy as np

from ..codecs.library import library
from ..codecs.meshopt import EXPONENTIAL

_EXPORTED_BITS = 12
"""What Blender leaves of each vector's largest component."""
_FINE_BITS = 16
"""For the vectors that lie between those, so that a second rounding adds next to nothing."""


def filtered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(count, components) floats as the exponential filter stores them, and as they then read.

    Those that Blender has rounded stay as they are, and so still tell by how much.
    """
    meshopt = library("meshopt", "meshopt geometry")
    coarse, fine = (
        meshopt.encode_filter_exp(values, bits).view("<i4") for bits in (_EXPORTED_BITS, _FINE_BITS)
    )
    is_exact = (_floats(coarse) == values).all(axis=1, keepdims=True)
    words = np.where(is_exact, coarse, fine)
    return words, _floats(words)


def _floats(words: np.ndarray) -> np.ndarray:
    """Each has an exponent in its top byte, over a signed mantissa."""
    return np.ldexp((words << 8 >> 8).astype(np.float32), words >> 24)


def compressed(rows: np.ndarray, mode: str, is_filtered: bool) -> tuple[bytes, dict[str, Any]]:
    """The bytes, and the extension's body but for where they lie."""
    meshopt = library("meshopt", "meshopt geometry")
    data = meshopt.encode_gltf_buffer(rows if mode == "ATTRIBUTES" else rows.ravel(), mode)
    body = {"byteLength": len(data), "byteStride": rows[0].nbytes, "count": len(rows), "mode": mode}
    return data, body | ({"filter": EXPONENTIAL} if is_filtered else {})
