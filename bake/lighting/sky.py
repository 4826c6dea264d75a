"""A panorama as a source of light, in Blender's axes.

It is cut into cells, which are small where it is bright (Debevec 2005). Each gives one beam, from
its centre of light and with all its power, so a sun casts one sharp shadow. Lobes that are narrower
than a cell look the panorama up instead, blurred to suit them (Křivánek and Colbert 2008).
"""

import heapq
import math
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...brdf.algebra import Vector, normalize
from ..environment import cube
from ..environment.panorama import resized
from .beams import Beams, sampled_share

HEIGHT = 512
_CELLS = 512
_EVEN_SHARE = 0.25
"""Cells are cut as if an even sky of this share of the power were added. Undersides see only the
dark half, which needs its cells too."""

_WIDTHS = math.pi / HEIGHT * 2 ** (np.arange(-4, 17) / 2)
"""The widths of lobe, in radians, for which the panorama is made ready."""
_HEIGHTS = np.clip(2 * math.pi / _WIDTHS, 8, HEIGHT).round().astype(np.int32)
_STARTS = (np.cumsum(2 * _HEIGHTS**2) - 2 * _HEIGHTS**2).astype(np.int32)


class Sky:
    casts_shadows = True

    def __init__(self, panorama: np.ndarray) -> None:
        panorama = resized(panorama, HEIGHT)
        x, y, z = cube.panorama_directions(HEIGHT)
        areas = np.broadcast_to(cube.ring_areas(HEIGHT)[:, None] / (2 * HEIGHT), x.shape)
        power = panorama * areas
        brightness = power.sum(axis=0) + 1e-20 * areas
        cells = _cut(brightness / brightness.sum() + areas * (_EVEN_SHARE / (4 * math.pi)))
        cells.sort(key=lambda cell: -brightness[cell.pixels].sum())

        def totals(*planes: np.ndarray) -> np.ndarray:
            return np.array([[[plane[cell.pixels].sum()] for cell in cells] for plane in planes])

        direction = normalize(totals(x * brightness, -z * brightness, y * brightness) * 1e20)
        one = np.ones((1, 1))
        columns = direction, totals(*power), one, totals(areas)[0], one * np.inf
        self._beams = Beams(*(column.astype(np.float32) for column in columns))

        sizes = np.empty_like(panorama[0])
        for cell, solid_angle in zip(cells, self._beams.solid_angle, strict=True):
            sizes[cell.pixels] = solid_angle
        rests = (1 - sampled_share(float(width) ** -4, sizes) for width in _WIDTHS[1:])
        levels = map(
            resized, chain([panorama], (panorama * rest for rest in rests)), _HEIGHTS.tolist()
        )
        self._levels = np.concatenate([level.reshape(3, -1) for level in levels], axis=1)

    def sampled(self, position: Vector) -> Beams:
        return self._beams

    def irradiance(self, normal: Vector) -> Vector:
        """With nothing in the way."""
        return self._beams.color[..., 0] @ np.maximum(self._beams.direction[..., 0].T @ normal, 0)

    def seen(self, position: Vector, direction: Vector, sharpness: np.ndarray) -> Beams:
        level = (0.5 - 2 * math.log2(_WIDTHS[0]) - np.log2(sharpness) / 2).astype(np.int32)
        height, start = _HEIGHTS.take(level, mode="clip"), _STARTS.take(level, mode="clip")
        x, y, z = direction
        scale = height.astype(np.float32) * (0.99999 / math.pi)  # which keeps the last edge inside
        row = (np.arctan2(np.sqrt(x * x + y * y), z) * scale).astype(np.int32)
        column = ((math.pi - np.arctan2(y, x)) * scale).astype(np.int32)
        color = self._levels.take(start + 2 * height * row + column, axis=1, mode="clip")
        return replace(self._beams, direction=direction, color=color)


class _Cell(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @property
    def pixels(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def sides(self) -> tuple[float, float]:
        """Its height and its width on the sphere, in pixels at the equator."""
        latitude = (self.top + self.bottom) / 2 * math.pi / HEIGHT
        return self.bottom - self.top, (self.right - self.left) * math.sin(latitude)

    def halves(self) -> list["_Cell"]:
        (height, width), (top, bottom, left, right) = self.sides, self
        if height > max(width, 1):
            middle = (top + bottom) // 2
            return [self._replace(bottom=middle), self._replace(top=middle)]
        return [self._replace(right=(left + right) // 2), self._replace(left=(left + right) // 2)]


def _cut(importance: np.ndarray) -> list[_Cell]:
    """Halves the cell that one beam stands for worst, until there are enough."""

    def ranked(cell: _Cell) -> tuple[float, _Cell]:
        size = max(cell.sides)
        return -importance[cell.pixels].sum() * size**1.5 * (size > 1), cell

    heap = [ranked(_Cell(0, HEIGHT, 0, 2 * HEIGHT))]
    while len(heap) < _CELLS:
        for half in heapq.heappop(heap)[1].halves():
            heapq.heappush(heap, ranked(half))
    return [cell for _, cell in heap]
