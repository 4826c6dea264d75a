"""How closely an object is looked at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...gltf.scene import Instance

SMALLEST = 0.01
"""The width of the smallest thing that is sure to be found, as a share of its object's."""

_PIXELS_ACROSS, _MOST_PIXELS_ACROSS = 512, 4096
_ARMS_LENGTH_DETAIL = 0.016


@dataclass(frozen=True)
class Scale:
    """In metres."""

    detail: float
    """A pixel's width."""
    smallest: float
    """The width of the smallest thing that is sure to be found."""
    width: float
    """Of the object: the geometric mean of the two longest sides of its box."""

    @property
    def for_small_things(self) -> "Scale":
        """A footprint of half a small thing's width holds all of it, but not a slip of an edge."""
        return replace(self, detail=min(max(self.smallest / 2, self.detail), 2 * self.detail))

    @classmethod
    def of_object(cls, parts: Sequence[Instance], detail: float | None = None) -> "Scale":
        """Unless the user gives `detail`, the object fills a picture, or one walks up to it."""
        boxes = np.array([part.primitive.bounds for part in parts])
        sides = boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)
        sides *= np.linalg.norm(parts[0].matrix[:3, :3], axis=0)
        diagonal, (_, width, length) = float(np.linalg.norm(sides)), sorted(sides)
        usual = min(diagonal / _PIXELS_ACROSS, _ARMS_LENGTH_DETAIL)
        usual = max(usual, diagonal / _MOST_PIXELS_ACROSS)
        detail, width = detail or usual, math.sqrt(width * length)
        return cls(detail, SMALLEST * width * min(detail / usual, 1), width)
