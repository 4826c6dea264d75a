"""Light as a pixel gathers it: averaged over a small patch of surface before it is tone-mapped.

At a point, a sound normal map and a missing one are both far from the bump that they stand for.
Over a footprint only the missing one is.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, normalize, tangent_frame
from ...brdf.parameters import Parameters, take
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...gltf.walk import walk
from . import lighting
from .allowance import nudged
from .metric import appearance, difference

POINTS = 96
"""In one footprint."""

SIGMA = 0.33
"""The standard deviation of a footprint's Gaussian, in pixels."""

SHIFT = 0.15
"""How far, in pixels, an edge or a pattern may lie from its place in Blender."""

STANDARD_ERRORS = 1.2
"""A difference within so many standard errors may be an accident of where the points fell."""

MOST_GLINT_BLUR = 0.2
"""Highlights are widened by the spread of a footprint's normals, up to this α."""

HIGHLIGHT_SHIFT, MOST_TURN = 1.5, math.radians(3)
"""An error in a normal may move a highlight by so many pixels, if it is within this angle."""

_PIXELS_ACROSS, _MOST_PIXELS_ACROSS = 512, 4096
_ARMS_LENGTH_DETAIL = 0.016


def _spiral(count: int) -> np.ndarray:
    """(2, count): equal shares of a unit Gaussian, from the middle outwards."""
    steps = np.arange(count)
    radius = np.sqrt(-2 * np.log(1 - (steps + 0.5) / count))
    angle = steps * math.pi * (3 - math.sqrt(5))
    return (radius * np.stack([np.cos(angle), np.sin(angle)])).astype(np.float32)


_OFFSETS = _spiral(POINTS)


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
    return around(centres, _OFFSETS * (SIGMA * detail))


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
        return np.einsum("...fk,fk->...f", self._grouped(values), self.weights)

    def frame(self, wanted: Parameters) -> lighting.Frame:
        """One frame for all the points of a footprint, in which relief tilts each its own way."""
        if self.size == 1:
            return lighting.Frame(wanted)
        normal = take(normalize(self.mean(wanted.normal)), self._each)
        along = take(wanted.anisotropy_direction, self._each * self.size)
        return lighting.Frame(replace(wanted, normal=normal, anisotropy_direction=along))

    def lamp(self, wanted: Parameters) -> lighting.Lamp:
        """Wider over fine relief, whose single glints no few points could add up."""
        if self.size == 1:
            return lighting.LAMP

        base, coat = (
            np.hypot(lighting.LAMP_ALPHA, np.minimum(self._spread(normal), MOST_GLINT_BLUR))
            for normal in (wanted.normal, wanted.clearcoat_normal)
        )
        return lighting.Lamp(base, coat)

    def steadied(self, held: Parameters, wanted: Parameters) -> Parameters:
        """Where normals turn fast, a slight error only moves a highlight by a pixel or so."""
        if self.size == 1:
            return held
        turned: dict[str, Any] = {}
        for field in ("normal", "clearcoat_normal"):
            direction, goal = getattr(held, field), getattr(wanted, field)
            rate = np.minimum(self._spread(direction), self._spread(goal)) / SIGMA
            turned[field] = nudged(
                direction, goal, np.clip(HIGHLIGHT_SHIFT * rate, 1e-6, MOST_TURN)
            )
        return replace(held, **turned)

    def losses(self, wanted: Parameters, held: Parameters) -> np.ndarray:
        """(F,): the loss of each footprint, with both sides shaded by glTF's formulas."""
        frame, lamp, held = self.frame(wanted), self.lamp(wanted), self.steadied(held, wanted)
        sides = (lighting.by_formulas(frame.parameters(p), lamp=lamp) for p in (wanted, held))
        return self.compare(*sides)

    def compare(self, wanted: Vector, held: Vector) -> np.ndarray:
        """(F,): the loss of each footprint, from the radiance at its points, (3, setups, F × K)."""
        if self.size > 1 and max(wanted.shape[-1], held.shape[-1]) > 1:
            wanted, held = self._gathered(*np.broadcast_arrays(wanted, held))
        return np.broadcast_to(difference(appearance(wanted), appearance(held)), len(self))

    def _gathered(self, wanted: Vector, held: Vector) -> tuple[Vector, Vector]:
        """Both means, less the difference that a slight shift or the luck of the points explains.

        Blender's side alone bounds that part, so no damage to a file can earn it more.
        """
        mean, error = self.mean(wanted), held - wanted
        gap = self.mean(error)
        contrast = self._grouped(wanted) - mean[..., None]
        scatter = self._grouped(error) - gap[..., None]
        squared = np.square(self.weights)
        noise = [np.einsum("...fk,...fk,fk->...f", v, v, squared) for v in (contrast, scatter)]
        # The gradient of a Gaussian mean is the covariance of value and offset, over the variance.
        slopes = (np.einsum("...fk,fk->...f", contrast, self.weights * o) for o in _OFFSETS)
        slack = STANDARD_ERRORS * np.sqrt(np.minimum(*noise)) + SHIFT / SIGMA * np.hypot(*slopes)
        return mean, mean + gap - np.clip(gap, -slack, slack)

    def _spread(self, normal: Vector) -> Scalar:
        """At each point, the RMS angle between its footprint's normals and their mean."""
        offsets = normal - take(self.mean(normal), self._each)
        return take(np.sqrt(self.mean(dot(offsets, offsets))), self._each)

    @property
    def _each(self) -> np.ndarray:
        """The footprint of each point."""
        return np.arange(len(self)).repeat(self.size)

    def _grouped(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-1], *self.weights.shape)
