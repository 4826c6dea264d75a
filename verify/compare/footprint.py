"""A pixel's footprint: the points of a surface that make it up."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...brdf.algebra import GOLDEN_ANGLE, tangent_frame
from ...gltf.surface import Points
from ...gltf.walk import walk

POINTS = 96
"""In one footprint."""

SIGMA = 0.33
"""The standard deviation of a footprint's Gaussian, in pixels."""


@cache
def offsets(count: int) -> np.ndarray:
    """(2, count): equal shares of a unit Gaussian, on a spiral from the middle outwards."""
    steps = np.arange(count)
    radius = np.sqrt(-2 * np.log(1 - (steps + 0.5) / count))
    angle = steps * GOLDEN_ANGLE
    return (radius * np.stack([np.cos(angle), np.sin(angle)])).astype(np.float32)


def spread(centres: Points, detail: float, count: int = POINTS) -> Points:
    """The `count` points of each centre's footprint in turn. They weigh the same."""
    if count == 1:
        return centres
    (x, y), (along, across) = tangent_frame(centres.face_normal), offsets(count) * (SIGMA * detail)
    steps = (x[..., None] * along + y[..., None] * across).reshape(3, -1)
    return walk(centres.take(np.arange(len(centres)).repeat(count)), steps)


@dataclass(frozen=True)
class Footprints:
    """Groups F × K points, one footprint after another. With K = 1 each point stands alone."""

    weights: np.ndarray
    """(F, K). Each row adds up to 1, and a point that was not found has no weight."""

    @classmethod
    def whole(cls, count: int, points: int = POINTS) -> "Footprints":
        return cls(np.full((count, points), 1 / points, np.float32))

    @classmethod
    def found(
        cls, count: int, size: int, indices: np.ndarray
    ) -> tuple["Footprints", np.ndarray, np.ndarray]:
        """Of `count` footprints of `size` points, those that lie mostly among the points `indices`.

        Also gives which they are, and for each of their points its place in `indices`.
        """
        places = np.full((count, size), -1)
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
