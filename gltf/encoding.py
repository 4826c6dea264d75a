"""Parameters as the numbers that glTF's textures hold, before they are rounded to codes."""

import numpy as np

from ..brdf.algebra import Vector, cross, dot, normalize, vector
from ..brdf.color import linear_to_srgb
from ..brdf.parameters import Parameters
from .properties import PROPERTIES
from .surface import Points

FLAT = vector(0.5, 0.5, 1)
"""The texel of a normal map that bends nothing."""

# Linear values to sRGB codes by table, in steps of under a fifth of a code.
_SRGB_CODES = np.rint(255 * linear_to_srgb(np.linspace(0, 1, 1 << 14))).astype(np.uint8)


def texel_values(p: Parameters, field: str, points: Points, uv_set: int) -> np.ndarray:
    """(channels, N) linear values of one field, or (channels, 1) for a constant.

    Directions are in the tangent space of the UV set, mapped to 0..1. Colours that glTF lets pass
    1 are left so, for a factor to take up.
    """
    row, value = PROPERTIES[field], getattr(p, field)
    if row.is_normal:
        is_flat = value is points.normal
        value = FLAT if is_flat else 0.5 + 0.5 * _in_tangent_space(value, points, uv_set)
    elif field == "anisotropy_direction":
        axes = points.tangent_frame(uv_set) if p.anisotropy.any() else np.eye(3)[:2, :, None]
        x, y = (dot(axis, value) for axis in axes)
        value = 0.5 + 0.5 * np.stack([x, y])
    elif field == "emissive_color":
        value = value * p.emissive_strength
    else:
        value = value.clip(row.minimum, row.maximum)
    return np.atleast_2d(value).astype(np.float32, copy=False)


def texel_codes(values: np.ndarray, is_color: bool) -> np.ndarray:
    """Linear values from 0 to 1 as bytes: sRGB for a colour, and else plain."""
    steps = len(_SRGB_CODES) - 1 if is_color else 255
    codes = (values * np.float32(steps) + 0.5).clip(0, steps).astype(np.uint16)
    return _SRGB_CODES.take(codes) if is_color else codes.astype(np.uint8)


def _in_tangent_space(normal: Vector, points: Points, uv_set: int) -> Vector:
    """The texel that `Points.mapped_normal` turns into this normal, in any skewed frame."""
    t, b, n = points.normal_map_axes(uv_set)
    duals = cross(b, n), cross(n, t), cross(t, b)
    texel = normalize(np.stack([dot(dual, normal) for dual in duals]) * np.sign(dot(duals[2], n)))
    return np.where(dot(texel, texel) > 0.5, texel, vector(0, 0, 1))
