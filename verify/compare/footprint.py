"""A pixel's footprint: how wide it is, and the points of a surface that make it up."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import tangent_frame
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...gltf.walk import walk

POINTS = 96
"""In one footprint."""

SIGMA = 0.33
"""The standard deviation of a footprint's Gaussian, in pixels."""

_PIXELS_ACROSS, _MOST_PIXELS_ACROSS = 512, 4096
_ARMS_LENGTH_DETAIL = 0.016


def _spiral(count: int) -> np.ndarray:
    """(2, count): equal shares of a unit Gaussian, from the middle outwards."""
    steps = np.arange(count)
    radius = np.sqrt(-2 * np.log(1 - (steps + 0.5) / count))
    angle = steps * math.pi * (3 - math.sqrt(5))
    return (radius * np.stack([np.cos(angle), np.sin(angle)])).astype(np.float32)


OFFSETS = _spiral(POINTS)


def extent(parts: Iterable[Instance]) -> np.ndarray:
    """The sides, in metres, of the box round an object's primitives, along its own axes."""
    parts = list(parts)
    boxes = np.array([part.primitive.bounds for part in parts])
    scale = np.linalg.norm(parts[0].matrix[:3, :3], axis=0)
    return (boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)) * scale


def default_detail(parts: Iterable[Instance]) -> float:
    """A pixel's width on an object that fills a picture, or on a wall that one walks up to."""
    diagonal = float(np.linalg.norm(extent(parts)))
    return max(min(diagonal / _PIXELS_ACROSS, _ARMS_LENGTH_DETAIL), diagonal / _MOST_PIXELS_ACROSS)


def around(centres: Points, offsets: np.ndarray) -> Points:
    """For each centre in turn, the points at `offsets`, (2, K) metres along the surface."""
    x, y = (axis[..., None] for axis in tangent_frame(centres.face_normal))
    steps = (x * offsets[0] + y * offsets[1]).reshape(3, -1)
    return walk(centres.take(np.arange(len(centres)).repeat(offsets.shape[1])), steps)


def spread(centres: Points, detail: float) -> Points:
    """The `POINTS` points of each centre's footprint in turn. They weigh the same."""
    return around(centres, OFFSETS * (SIGMA * detail))


@dataclass(frozen=True)
class Footprints:
    """Groups F × K points, one footprint after another. With K = 1 each point stands alone."""

    weights: np.ndarray
    """(F, K). Each row adds up to 1, and a point that was not found has no weight."""

    @classmethod
    def whole(cls, count: int, points: int = POINTS) -> "Footprints":
        return cls(np.full((count, points), 1 / points, np.float32))

    @classmethod
    def found(cls, count: int, indices: np.ndarray) -> tuple["Footprints", np.ndarray, np.ndarray]:
        """Of `count` footprints, those that lie mostly among the points `indices`.

        Also gives which they are, and for each of their points its place in `indices`.
        """
        places = np.full((count, POINTS), -1)
        places.put(indices, np.arange(len(indices)))
        kept = np.flatnonzero((places >= 0).mean(axis=1) > 0.5)
        places = places[kept]
        weights = (places >= 0).astype(np.float32)
        places = np.where(places >= 0, places, places.max(axis=1, keepdims=True))
        return cls(weights / weights.sum(axis=1, keepdims=True)), kept, places.ravel()

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def size(self) -> int:
        """The number of points in each."""
        return self.weights.shape[1]

    def take(self, chosen: np.ndarray) -> tuple["Footprints", np.ndarray]:
        """Some of the footprints, and the indices of their points."""
        points = chosen[:, None] * self.size + np.arange(self.size)
        return Footprints(self.weights[chosen]), points.ravel()

    def mean(self, values: np.ndarray) -> np.ndarray:
        """From (..., F × K) to (..., F). A constant stays a constant."""
        if self.size == 1 or values.shape[-1] == 1:
            return values
        return np.einsum("...fk,fk->...f", self.grouped(values), self.weights)

    def grouped(self, values: np.ndarray) -> np.ndarray:
        """From (..., F × K) to (..., F, K)."""
        return values.reshape(*values.shape[:-1], *self.weights.shape)
