"""Blurs a panorama by the GGX lobe, as split-sum lighting asks (Karis 2013).

With N = V the lobe depends only on the angle from N, so the blur is a convolution on the sphere:
a product of spherical harmonics, with no sampling and no noise. A series that is cut short rings
around small bright lights, so the brightest pixels are left out of it and summed directly.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from ...brdf.algebra import Vector, max3
from ...brdf.quadrature import gauss, in_blocks
from . import cube, harmonics
from .cube import SkyFunction

LEAST_ROUGHNESS = 0.07
"""A narrower lobe would take minutes. This one is half a degree wide."""

_MIN_DEGREES = 160
"""A rough lobe needs this many for the crease where it meets its horizon."""

_BRIGHT = 16
"""A pixel rings visibly when it is this many times as bright as the darker part of the sky."""

_MAX_LIGHTS = 256


def kernel(cosine: np.ndarray, alpha: float) -> np.ndarray:
    """D·N·L up to a constant factor, for light at that cosine from N = V.

    This is `ggx_distribution` with (N·H)² = (1 + cosine) / 2, in place as it is the inner loop.
    """
    spread = cosine * (alpha * alpha - 1)
    spread += alpha * alpha + 1
    spread *= spread
    return np.divide(np.maximum(cosine, 0), spread, out=spread)


@dataclass(frozen=True)
class _Lights:
    directions: Vector
    powers: Vector
    """Radiance times solid angle."""

    def blurred(self, directions: Vector, alpha: float) -> Vector:
        def blur(block: Vector) -> Vector:
            return self.powers @ kernel(self.directions.T @ block, alpha)

        return in_blocks(blur, directions, 65536 // (self.powers.shape[1] + 1))


class Prefilter:
    """A panorama made ready for blurring by any roughness from `least_roughness` to 1."""

    def __init__(self, panorama: np.ndarray, least_roughness: float) -> None:
        alpha = least_roughness**2
        # Pixels count as points, which would show through a lobe that is narrower than they are.
        split = math.ceil(math.pi / panorama.shape[1] / (2 * alpha))
        if split > 1:
            panorama = panorama.repeat(split, axis=1).repeat(split, axis=2)
        # A fourth channel of ones sums the weights, which stray from the lobe's integral.
        pixels = np.concatenate([panorama, np.ones_like(panorama[:1])])
        self._lights = _take_lights(pixels[:3])
        self._coefficients = harmonics.analyze(pixels, _degrees(alpha))

    def cube(self, roughness: float, size: int) -> np.ndarray:
        return cube.render_cube(self.sky(roughness), size)

    def sky(self, roughness: float) -> SkyFunction:
        """Gives the mean radiance under the lobe about each direction."""
        alpha = roughness**2
        gains = _spectrum(alpha)
        smooth = harmonics.synthesize(self._coefficients, gains, 2 * len(gains))
        smooth_sky = cube.interpolated(smooth, cube.cubic)

        def sky(directions: Vector) -> Vector:
            sums = smooth_sky(directions)
            return (np.maximum(sums[:3], 0) + self._lights.blurred(directions, alpha)) / sums[3]

        return sky


def _degrees(alpha: float) -> int:
    """The lobe's spectrum falls off as exp(-2αl)."""
    return max(math.ceil(7 / alpha), _MIN_DEGREES)


def _spectrum(alpha: float) -> np.ndarray:
    """What the convolution multiplies each degree by (the Funk-Hecke theorem)."""
    degrees = _degrees(alpha)
    panels, (nodes, weights) = degrees // 8, gauss(16)
    step = math.pi / 2 / panels
    angles = (np.arange(panels)[:, None] + nodes).ravel() * step
    rings = 2 * math.pi * np.sin(angles) * np.tile(weights * step, panels)
    return kernel(np.cos(angles), alpha) * rings @ legvander(np.cos(angles), degrees - 1)


def _take_lights(panorama: np.ndarray) -> _Lights:
    """Turns the brightest pixels black, and returns what they held."""
    _, height, width = panorama.shape
    brightness, areas = max3(panorama), cube.ring_areas(height) / width
    sparse = brightness[:: height // 64 + 1, :: width // 64 + 1]
    rows, columns = np.nonzero(brightness > _BRIGHT * np.quantile(sparse, 0.1))
    if len(rows) > _MAX_LIGHTS:
        order = np.argpartition(-brightness[rows, columns] * areas[rows], _MAX_LIGHTS)
        strongest = order[:_MAX_LIGHTS]
        rows, columns = rows[strongest], columns[strongest]
    powers = panorama[:, rows, columns] * areas[rows]
    panorama[:, rows, columns] = 0
    directions = cube.pixel_directions(rows, columns, height, width)
    return _Lights(directions.astype(np.float32), powers.astype(np.float32))
