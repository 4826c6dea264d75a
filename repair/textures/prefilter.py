"""Prepares baked planes for the bilinear filter through which a viewer will read them."""

from collections.abc import Mapping

import numpy as np

from ...brdf.algebra import mix
from ...brdf.color import luminance

METAL_FIELDS = ("base_color", "metallic")
"""With both of these in one bake, `metal_weights` are baked beside them."""
METAL_CHANNELS = 3

_F0 = 0.04


def sharpened(plane: np.ndarray) -> np.ndarray:
    """Takes back the mean blur of the filter, but lets no texel pass all of its neighbours."""
    least = most = plane
    for _ in range(2):
        least, most = np.minimum.reduce(_rows(least)).T, np.maximum.reduce(_rows(most)).T
    return (1.5 * plane - 0.5 * _filtered(plane)).clip(least, most)


def metal_weights(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """(3, N): the products whose means are not the products of the means."""
    light, metallic = luminance(values["base_color"]), values["metallic"][0]
    shine = mix(_F0, light, metallic)
    roughness = values["roughness"][0] if "roughness" in values else 0
    return np.stack([metallic * light, shine, shine * roughness])


def metal_edges(planes: Mapping[str, np.ndarray], weights: np.ndarray) -> dict[str, np.ndarray]:
    """Metallic and roughness that keep the edge of a metal from glowing.

    Halfway between dark paint and bright brass lies a bright dielectric, which is neither. So
    metallic is averaged by the light that it acts on, and roughness by the strength of the shine.
    """
    metal_light, shine, shine_roughness = map(_filtered, weights)
    weighted = {
        "metallic": metal_light / (_filtered(luminance(planes["base_color"])) + 1e-6),
        "roughness": shine_roughness / (shine + 1e-6),
    }
    return {
        field: (planes[field] + weighted[field] - _filtered(planes[field][0])).clip(0, 1)
        for field in weighted.keys() & planes.keys()
    }


def _rows(plane: np.ndarray) -> tuple[np.ndarray, ...]:
    """The texel above each, itself, and the one below."""
    padded = np.pad(plane, ((1, 1), (0, 0)), "edge")
    return padded[:-2], padded[1:-1], padded[2:]


def _filtered(plane: np.ndarray) -> np.ndarray:
    """What bilinear filtering gives over the reach of each texel."""
    for _ in range(2):
        above, own, below = _rows(plane)
        plane = ((above + 4 * own + below) / 6).T
    return plane
