"""An image as a GPU sees it from afar."""

import math

import numpy as np

from ..brdf.albedo import interpolate

_SAMPLES = 1 << 14
_EDGE_TEXELS, _EDGE_SHARE = 3, 0.15
"""A soft edge is so many texels wide, or takes this share of what it surrounds."""


def halved(plane: np.ndarray) -> np.ndarray:
    """The next mipmap. A side of one texel stays, and an odd last row or column is dropped."""
    for _ in range(2):
        even = len(plane) // 2 * 2
        plane = ((plane[:even:2] + plane[1:even:2]) / 2 if even else plane).T
    return plane


def is_cutout(alpha: np.ndarray) -> bool:
    """Whether the codes of an alpha channel are clear or solid, but for the edges between those."""
    largest = np.iinfo(alpha.dtype).max
    is_shown = alpha > largest // 2
    soft = np.count_nonzero((alpha > largest // 16) & (alpha < largest - largest // 16))
    outline = sum(np.count_nonzero(np.diff(is_shown, axis=axis)) for axis in (0, 1))
    is_narrow = soft <= max(_EDGE_TEXELS * outline, _EDGE_SHARE * is_shown.sum())
    return bool(outline and is_narrow and soft < 0.5 * alpha.size)


def kept_coverage(alpha: np.ndarray, cutoff: float, texels: float) -> float:
    """The share of an alpha-tested image's coverage that is left where a pixel is so many texels
    wide."""
    whole = np.mean(alpha >= cutoff)
    for _ in range(round(math.log2(max(texels, 1)))):
        alpha = halved(alpha)
    y, x = np.random.default_rng(0).random((2, _SAMPLES)) * np.c_[list(alpha.shape)]
    filtered = interpolate(np.pad(alpha, (0, 1), "wrap"), y, x)
    return float(np.mean(filtered >= cutoff) / whole) if whole else 1.0
