"""Prepares baked planes for the bilinear filter through which a viewer will read them."""

from collections.abc import Callable, Mapping

import numpy as np

from ...brdf.algebra import dot, mix, saturate
from ...brdf.color import luminance

METAL_FIELDS = ("base_color", "metallic")
"""With both of these in one bake, `metal_weights` are baked beside them."""
METAL_CHANNELS = 3

_F0 = 0.04
_ALL_NOISE = 0.2
"""The variance among neighbouring normals at which they scatter by about 25°."""
_CALMING_PASSES = 4
_BAND = 1 << 17
"""So many texels are filtered at a time, which keeps the work in the processor's cache."""


def sharpened(plane: np.ndarray) -> np.ndarray:
    """Takes back the mean blur of the filter, but lets no texel pass all of its neighbours."""

    def sharpen(band: np.ndarray) -> np.ndarray:
        least = _around(band, lambda a, b, c: np.minimum(np.minimum(a, b), c))
        most = _around(band, lambda a, b, c: np.maximum(np.maximum(a, b), c))
        sharp = 1.5 * band[1:-1, 1:-1] - 0.5 * _around(band, _bilinear)
        return np.minimum(np.maximum(sharp, least), most)

    return _in_bands(sharpen, plane)


def calmed(texels: np.ndarray) -> np.ndarray:
    """A (3, H, W) normal map, averaged widely where neighbours have little in common.

    Their mean is short, and a viewer that normalised it would make glaring specks of its luck. So
    it keeps its lean, and Z makes up the length.
    """

    def blurred(planes: np.ndarray) -> np.ndarray:
        return np.stack([_in_bands(lambda band: _around(band, _box), plane) for plane in planes])

    normals = 2 * texels - 1
    mean = blurred(normals)
    noise = blurred(saturate((1 - dot(mean, mean))[None] / _ALL_NOISE))
    for _ in range(_CALMING_PASSES):
        mean = blurred(mean)
    x, y = mix(normals[:2], mean[:2], noise)
    return np.stack([x, y, np.sqrt(saturate(1 - x * x - y * y))]) / 2 + 0.5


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


def _filtered(plane: np.ndarray) -> np.ndarray:
    return _in_bands(lambda band: _around(band, _bilinear), plane)


def _box(before: np.ndarray, own: np.ndarray, after: np.ndarray) -> np.ndarray:
    return (before + own + after) / 3


def _bilinear(before: np.ndarray, own: np.ndarray, after: np.ndarray) -> np.ndarray:
    """What the filter gives over the reach of a texel."""
    return (before + 4 * own + after) / 6


def _around(band: np.ndarray, combine: Callable[..., np.ndarray]) -> np.ndarray:
    """Combines each texel with its two neighbours, down and then across. The border is lost."""
    band = combine(band[:-2], band[1:-1], band[2:])
    return combine(band[:, :-2], band[:, 1:-1], band[:, 2:])


def _in_bands(function: Callable[[np.ndarray], np.ndarray], plane: np.ndarray) -> np.ndarray:
    """`function` is given some rows at a time, with a border of one texel."""
    (height, width), result = plane.shape, np.empty_like(plane)
    step = max(_BAND // width, 1)
    for top in range(0, height, step):
        rows = np.arange(top - 1, min(top + step, height) + 1).clip(0, height - 1)
        result[top : top + step] = function(np.pad(plane[rows], ((0, 0), (1, 1)), "edge"))
    return result
