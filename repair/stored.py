"""Parameters as a repair stores them: numbers that a texel or a socket can hold."""

from collections.abc import Iterable

import numpy as np

from ..brdf.algebra import cross, dot, normalize, vector
from ..brdf.material import dielectric_f0
from ..brdf.microfacet import f0_of
from ..brdf.parameters import Parameters
from ..gltf.properties import PROPERTIES
from ..gltf.surface import Points
from .needs import Need

FLAT = vector(0.5, 0.5, 1)

UNBOUNDED = ("emissive_color", "specular_color")
"""Their textures are divided by their peak, which goes into a factor."""


def stored(
    p: Parameters, points: Points, uv_set: int, fields: Iterable[str], need: Need
) -> dict[str, np.ndarray]:
    """(channels, N) for each field, or (channels, 1) for a constant.

    Directions are in the tangent space of the UV set, mapped to 0..1. "specular_color" holds F0
    itself, since a texture cannot hold an IOR; a Principled BSDF's `specular` is in it too.
    """
    values = {}
    for field in fields:
        value = getattr(p, field)
        if PROPERTIES[field].is_normal:
            is_flat = value is points.normal
            value = FLAT if is_flat else 0.5 + 0.5 * _in_tangent_space(value, points, uv_set)
        elif field == "anisotropy_direction":
            axes = points.tangent_frame(uv_set) if p.anisotropy.any() else np.eye(3)[:2, :, None]
            value = 0.5 + 0.5 * np.stack([dot(axis, value) for axis in axes])
        elif field == "specular_color":
            value = dielectric_f0(p.ior, value) * (1 if need.is_group else p.specular)
        elif field not in ("emissive_color", "ior"):
            value = value.clip(0, 1)
        values[field] = np.atleast_2d(value).astype(np.float32, copy=False)
    return values


def shaded(field: str, value: np.ndarray, points: Points, uv_set: int) -> np.ndarray:
    """The inverse of `stored`, for an IOR of 1.5 and a `specular` of 1."""
    if PROPERTIES[field].is_normal:
        return points.mapped_normal(2 * value - 1, uv_set)
    if field == "anisotropy_direction":
        tangent, bitangent = points.tangent_frame(uv_set)
        return normalize(tangent * (2 * value[0] - 1) + bitangent * (2 * value[1] - 1))
    if field == "specular_color":
        return value / f0_of(1.5)
    return value if len(value) > 1 else value[0]


def _in_tangent_space(normal: np.ndarray, points: Points, uv_set: int) -> np.ndarray:
    """The texel that `Points.mapped_normal` turns into this normal, in any skewed frame."""
    t, b, n = points.normal_map_axes(uv_set)
    duals = cross(b, n), cross(n, t), cross(t, b)
    texel = normalize(np.stack([dot(dual, normal) for dual in duals]) * np.sign(dot(duals[2], n)))
    return np.where(dot(texel, texel) > 0.5, texel, vector(0, 0, 1))
