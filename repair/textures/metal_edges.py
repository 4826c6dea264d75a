"""Keeps the edge between a metal and a dielectric from glowing where a viewer filters it.

Halfway between dark paint and bright brass lies a bright dielectric, which is neither. So metallic
is averaged by the light that it acts on, and roughness by the strength of the highlight.
"""

from collections.abc import Mapping

import numpy as np

from ...brdf.algebra import mix
from ...brdf.color import luminance

FIELDS = ("base_color", "metallic")
"""With both of these in one bake, `weights` are baked beside them."""
CHANNELS = 3

_F0 = 0.04


def weights(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """(3, N): the products whose means are not the products of the means."""
    light, metallic = luminance(values["base_color"]), values["metallic"][0]
    shine = mix(_F0, light, metallic)
    roughness = values["roughness"][0] if "roughness" in values else 0
    return np.stack([metallic * light, shine, shine * roughness])


def sharpened(planes: Mapping[str, np.ndarray], baked: np.ndarray) -> dict[str, np.ndarray]:
    """The planes of a bake, given its (3, height, width) `weights`."""
    metal_light, shine, shine_roughness = map(_under_filter, baked)
    weighted = {
        "metallic": metal_light / (_under_filter(luminance(planes["base_color"])) + 1e-6),
        "roughness": shine_roughness / (shine + 1e-6),
    }
    changed = dict(planes)
    for field in weighted.keys() & planes.keys():
        changed[field] = (planes[field] + weighted[field] - _under_filter(planes[field][0])).clip(
            0, 1
        )
    return changed


def _under_filter(plane: np.ndarray) -> np.ndarray:
    """What bilinear filtering gives over the reach of each texel."""
    for _ in range(2):
        padded = np.pad(plane, ((1, 1), (0, 0)), "edge")
        plane = ((padded[:-2] + 4 * padded[1:-1] + padded[2:]) / 6).T
    return plane
