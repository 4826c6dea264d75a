"""Turns what was worked out at a view's points into the pictures of a report."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...brdf.algebra import Vector, dot
from ...brdf.color import delta_e, linear_to_srgb, tone_map
from ...imaging import raster, scales
from ...imaging.images import png_bytes
from ..compare.metric import appearance
from ..result import Pictures
from .view import View

LARGEST, SMALLEST = 192, 64
"""A picture's width. It shrinks as materials grow in number, to keep to `_PIXELS` a side."""

_PIXELS = 1 << 20


def picture_size(materials: int) -> int:
    return min(max(math.isqrt(_PIXELS // max(materials, 1)), SMALLEST), LARGEST)


class Painter:
    """For values at those of a view's points that `indices` name. Its outline is smooth."""

    def __init__(self, view: View, indices: np.ndarray) -> None:
        self._view, self._indices, self._pixels = view, indices, view.pixels[indices]
        found, covered = np.zeros((2, view.size, view.size), bool)
        found.put(self._pixels, True)
        covered.put(view.pixels, True)
        self._fill = raster.margin(found, 1)  # also mends the odd pixel that a ray missed
        self._fill.apply(found)
        alpha = np.pad(found & covered, 1).astype(np.float32)
        for _ in range(2):
            alpha = (alpha[:-2] + 3 * alpha[1:-1] + alpha[2:]).T / 5
        self._alpha = np.minimum(alpha * 1.25, 1)

    def by_blocks(self, losses_at: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """One point answers for each 2 × 2 pixels, since a loss takes a dozen lights to find."""
        row, column = np.divmod(self._pixels, self._view.size)
        blocks = row // 2 * self._view.size + column // 2
        _, chosen, block = np.unique(blocks, return_index=True, return_inverse=True)
        return losses_at(chosen)[block]

    def pictures(
        self, radiances: Sequence[Vector], losses: np.ndarray, tolerance: float, lobes: str
    ) -> Pictures:
        """`radiances` are the original's and the file's."""
        sides = [np.clip(side, 0, 1e6) for side in radiances]
        gap = delta_e(*map(appearance, sides))
        normal = self._view.points.normal[:, self._indices]
        relief = 0.62 + 0.38 * np.abs(dot(normal, self._view.direction(-0.3, 0.4, 1)))
        original, file = (self._painted(linear_to_srgb(tone_map(side))) for side in sides)
        return Pictures(
            original,
            file,
            self._painted(_colored(gap, tolerance, scales.DIFFERENCE)),
            self._painted(_colored(losses, tolerance, scales.LOSS) * relief),
            lobes,
        )

    def _painted(self, colors: Vector) -> bytes:
        image = np.zeros((4, self._view.size, self._view.size), np.float32)
        image.reshape(4, -1)[:3, self._pixels] = colors
        self._fill.apply(image[:3])
        image[3] = self._alpha
        return png_bytes(image)


def png_of_light(samples: np.ndarray) -> bytes:
    """From radiance by (3, rows, samples, columns, samples), which is NaN where nothing is seen."""
    coverage = np.isfinite(samples[0]).mean(axis=(1, 3))
    light = np.nan_to_num(samples).clip(0, 1e6).mean(axis=(2, 4)) / np.maximum(coverage, 1e-6)
    return png_bytes(np.concatenate([linear_to_srgb(tone_map(light)), coverage[None]]))


def _colored(values: np.ndarray, tolerance: float, scale: scales.ColorScale) -> Vector:
    stops = np.array(list(scale)) * max(tolerance, 1e-3)
    return np.stack([np.interp(values, stops, c) for c in zip(*scale.values(), strict=True)])
