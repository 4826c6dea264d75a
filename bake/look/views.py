"""Where the model will be seen from: the scene's cameras, and an orbit round what they show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..environment import cube
from ..lightmap.surface import Tracer, unit

_ORBIT_WEIGHT = 0.5
"""A view that one has to turn to counts for so much of one that the artist chose."""
_OUT_OF_FRAME = 0.3
"""And this for what lies beside its frame, where one has to pan or zoom out."""
_ORBIT = [(turn, rise) for rise, step in ((10, 45), (45, 60)) for turn in range(20, 380, step)]
"""Degrees round from the camera, and above the horizon."""
_MORE_SKY = 0.4
"""A place from which so much more of the sphere is sky than from the camera's is out of doors."""

AROUND = cube.panorama_directions(6).reshape(3, -1).T
"""A few directions, all round."""


@dataclass(frozen=True)
class View:
    name: str
    matrix: np.ndarray
    """To Blender's world, with no scale. It looks along its own -Z."""
    window: np.ndarray
    """(2, 2): the frame's lower left and upper right corners, at a distance of 1."""
    is_orthographic: bool
    clip: tuple[float, float]
    focus: float = 1.0
    """The distance to the point that an orbit goes round."""

    @property
    def position(self) -> np.ndarray:
        return self.matrix[:3, 3]

    @property
    def target(self) -> np.ndarray:
        return self.position - self.matrix[:3, 2] * self.focus

    def rays(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The origins and directions of `count` × `count` pixels, from where the view begins."""
        steps = (np.arange(count) + 0.5) / count
        grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        across = (self.window[0] + grid * np.diff(self.window, axis=0)) @ self.matrix[:3, :2].T
        ahead = np.broadcast_to(-self.matrix[:3, 2], across.shape)
        if self.is_orthographic:
            return self.position + across + ahead * self.clip[0], ahead
        return self.position + (across + ahead) * self.clip[0], unit(across + ahead)

    def eyes(self, points: np.ndarray) -> np.ndarray:
        """Where the ray to each point begins. A near clip may cut a wall away."""
        depth = (self.position - points) @ self.matrix[:3, 2:3]
        if self.is_orthographic:
            return points + self.matrix[:3, 2] * (depth - self.clip[0])
        share = self.clip[0] / np.maximum(np.abs(depth), 2 * self.clip[0])
        return self.position + (points - self.position) * share

    def frames(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in its frame."""
        local = (points - self.position) @ self.matrix[:3, :3]
        place = local[:, :2] / (1 if self.is_orthographic else np.maximum(-local[:, 2:], 1e-9))
        return ((place > self.window[0]) & (place < self.window[1])).all(axis=1)

    def density(self, points: np.ndarray) -> np.ndarray:
        """Frame widths for each metre at the points, which is less beside the frame."""
        is_framed, distance = self.frames(points), np.linalg.norm(points - self.position, axis=1)
        # Nobody studies what brushes the lens.
        distance = np.maximum(distance, self.focus * np.where(is_framed, 0.5, 1))
        if self.is_orthographic:
            distance = np.where(is_framed, 1, distance / self.focus)
        width = np.diff(self.window, axis=0).max()
        return np.where(is_framed, 1, _OUT_OF_FRAME) / (width * distance)

    def placed(self, position: np.ndarray, target: np.ndarray) -> "View":
        """The same lens, held upright."""
        back = unit(position - target)
        right = unit(np.cross((0, 0, 1), back))
        matrix = np.eye(4)
        matrix[:3] = np.c_[right, np.cross(back, right), back, position]
        return replace(self, matrix=matrix, focus=float(np.linalg.norm(position - target)))


def direction(turn: float, rise: float) -> np.ndarray:
    """From angles in radians: round Z from +X, and above the horizon."""
    return np.array([math.cos(turn), math.sin(turn), math.tan(rise)]) * math.cos(rise)


def orbit(view: View, tracer: Tracer) -> list[View]:
    """Views round its target, each drawn in until one could walk there without leaving the room."""

    def sky_share(position: np.ndarray) -> float:
        return float(np.isinf(tracer.cast(position, AROUND).distance).mean())

    found, target, most_sky = [view], view.target, sky_share(view.position) + _MORE_SKY
    start = math.atan2(view.matrix[1, 2], view.matrix[0, 2])
    for turn, rise in _ORBIT:
        offset = direction(start + math.radians(turn), math.radians(rise)) * view.focus
        for share in (1, 0.6, 0.35):
            position = target + offset * share
            is_linked = tracer.connects(position, np.array([one.position for one in found])).any()
            is_clear = tracer.connects(position, (position + target) / 2).all()
            if is_linked and is_clear and sky_share(position) < most_sky:
                found.append(replace(view.placed(position, target), focus=view.focus))
                break
    return found[1:]


@dataclass(frozen=True)
class Audience:
    cameras: Sequence[View]
    orbit: Sequence[View]
    tracer: Tracer
    """Of what hides the things behind it."""
    unseen: ClassVar[float] = 0.07

    @property
    def weighted(self) -> list[tuple[View, float]]:
        return [(v, 1.0) for v in self.cameras] + [(v, _ORBIT_WEIGHT) for v in self.orbit]

    def density(self, points: np.ndarray) -> np.ndarray:
        return np.max([weight * view.density(points) for view, weight in self.weighted], axis=0)

    def density_seen(self, points: np.ndarray, outward: np.ndarray) -> np.ndarray:
        best = np.zeros(len(points))
        for view, weight in self.weighted:
            eyes = view.eyes(points)
            cosine = np.maximum((unit(eyes - points) * outward).sum(axis=1), 0)
            density = weight * view.density(points) * np.sqrt(cosine)  # A slant shortens one axis.
            asked = np.flatnonzero(density > 1.2 * best)  # Less is not worth a ray.
            seen = asked[self.tracer.connects(points[asked], eyes[asked])]
            best[seen] = density[seen]
        return best
