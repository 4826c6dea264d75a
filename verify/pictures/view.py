"""Looks at an exported surface from afar: which point of it lies under each pixel."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector, cross, dot, normalize, vector
from ...gltf.scene import Instance
from ...gltf.surface import Points, inset
from ...imaging import raster

_FILL = 0.92
"""The share of the picture's width that the surface takes."""

_TRIES = 5
_SPOTS = 64

# Three-quarter views by azimuth from the front, elevation, and how natural each is to look from.
_VIEWS = [
    (azimuth, elevation, liking * (1.0 if azimuth == 35 else 0.75))
    for elevation, liking in ((25, 1.0), (55, 0.75), (-25, 0.6), (-55, 0.5))
    for azimuth in (35, -55, 125, -145)
]
_AZIMUTHS, _ELEVATIONS = np.radians([view[:2] for view in _VIEWS]).T
_LIKINGS = np.array([view[2] for view in _VIEWS])
_EYES = np.stack([np.sin(_AZIMUTHS), -np.cos(_AZIMUTHS), np.tan(_ELEVATIONS)]) * np.cos(_ELEVATIONS)
FRONT, ABOVE = _EYES[:, :1], _EYES[:, 4:5]


@dataclass(frozen=True, eq=False)
class View:
    """An orthographic picture of `size` × `size` pixels."""

    size: int
    axes: np.ndarray
    """Rows: the picture's right, its up, and the way to the eye."""
    points: Points
    pixels: np.ndarray
    """The flat index of the pixel that shows each point, in rising order."""
    scale: float
    """Pixels to a unit of length."""
    whole: tuple[Vector, float] | None = None
    """The middle and radius of all that the picture shows, where that is more than these points."""

    @property
    def eye(self) -> Vector:
        return self.direction(0, 0, 1)

    def direction(self, right: float, up: float, near: float) -> Vector:
        return normalize(self.axes.T @ vector(right, up, near)).astype(np.float32)

    @cached_property
    def offsets(self) -> Vector:
        """From the middle of what is seen to each point, in units of its radius."""
        middle, radius = self.whole or _ball(self.points.position)
        return ((self.points.position - middle) / radius).astype(np.float32)


def _ball(positions: Vector) -> tuple[Vector, float]:
    middle = positions.mean(axis=1, keepdims=True)
    return middle, max(np.sqrt(dot(positions - middle, positions - middle).max()), 1e-30)


class Camera:
    """An orthographic camera whose square picture the instances fill."""

    def __init__(self, instances: Sequence[Instance], eye: Vector, size: int) -> None:
        right = normalize(cross(vector(0, 0, 1), eye))
        self.size, self.axes = size, np.hstack([right, cross(eye, right), eye]).T
        self._turn, self._shift = self.axes * [[1], [-1], [1]], np.zeros(3)  # rows run down
        drawn = (self._corners(i, np.flatnonzero(i.areas())).reshape(-1, 3) for i in instances)
        ends = np.array([(corners.min(axis=0), corners.max(axis=0)) for corners in drawn])
        low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
        middle = self._turn.T @ (low + high)[:, None] / 2
        self.ball = middle, float(np.linalg.norm(high - low)) / 2
        self.scale = scale = _FILL * size / (high - low)[:2].max()
        self._turn, self._shift = self._turn * scale, size / 2 - (low + high) / 2 * scale

    def place(self, points: Points) -> Vector:
        """The column, row and nearness of each, in pixels."""
        return self._turn @ points.position + self._shift[:, None]

    def look(
        self, instances: Sequence[Instance], culled: Container[Instance] = ()
    ) -> tuple[dict[int, View], np.ndarray]:
        """The view of each instance that is seen, by its index, and each pixel's nearness."""
        drawn = [self._drawn(instance, instance in culled) for instance in instances]
        corners = np.concatenate([np.empty((0, 3, 3)), *map(self._corners, instances, drawn)])
        depths, triangles, weights = _nearest_hits(corners, self.size)
        covered = np.flatnonzero(triangles >= 0)
        starts = np.cumsum([0, *map(len, drawn)])
        owners = np.searchsorted(starts, triangles[covered], side="right") - 1
        seen, counts = np.unique(owners, return_counts=True)
        groups = np.split(covered[np.argsort(owners, kind="stable")], np.cumsum(counts))
        views = {}
        for index, pixels in zip(seen.tolist(), groups, strict=False):
            own = drawn[index][triangles[pixels] - starts[index]]
            points = Points(instances[index], own, inset(weights[:, pixels]))
            views[index] = View(self.size, self.axes, points, pixels, self.scale)
        return views, depths

    def _drawn(self, instance: Instance, is_culled: bool) -> np.ndarray:
        facing = self.axes[2] @ instance.normal_matrix @ instance.primitive.area_vectors
        return np.flatnonzero(facing > 0 if is_culled else facing)

    def _corners(self, instance: Instance, triangles: np.ndarray) -> np.ndarray:
        """(T, 3, 3): the `place` of each corner."""
        matrix, primitive = self._turn @ instance.matrix[:3], instance.primitive
        vertices = np.einsum("ij,jn->ni", matrix[:, :3], primitive.attribute("POSITION"))
        return (vertices + (matrix[:, 3] + self._shift))[primitive.triangles[triangles]]


def best_view(points: Points, losses: np.ndarray, size: int) -> View:
    """The three-quarter view that best shows the worst of these scattered points."""
    worst = np.flatnonzero(losses >= 0.8 * losses.max())
    spots = points.take(worst[:: max(len(worst) // _SPOTS, 1)])
    facing = np.maximum(_EYES.T @ spots.face_normal, 0)
    hopes = facing.mean(axis=1) * _LIKINGS

    best, best_score = None, -1.0
    for index in np.argsort(-hopes, kind="stable")[:_TRIES]:
        if best_score >= 0.7 * hopes[index]:
            break
        view, is_seen = _look(_EYES[:, index, None], spots, size)
        score = (facing[index] * is_seen).mean() * _LIKINGS[index]
        if view and score > best_score:
            best, best_score = view, score
    assert best is not None
    return best


def _look(eye: Vector, spots: Points, size: int) -> tuple[View | None, np.ndarray]:
    """The view of the spots' surface, and which of the spots nothing hides."""
    camera = Camera([spots.instance], eye, size)
    views, depths = camera.look([spots.instance])
    x, y, depth = camera.place(spots)
    return views.get(0), depth > depths[y.astype(np.intp) * size + x.astype(np.intp)] - 3


def _nearest_hits(corners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel the depth, triangle (or -1) and weights of the hit nearest to the eye."""
    depths, triangles = np.full(size * size, -np.inf), np.full(size * size, -1)
    weights = np.zeros((3, size * size))

    def draw(hits: raster.Hits) -> None:
        depth = dot(corners[hits.triangles, :, 2].T, hits.weights)
        np.maximum.at(depths, hits.pixels, depth)
        wins = depth == depths[hits.pixels]
        triangles[hits.pixels[wins]] = hits.triangles[wins]
        weights[:, hits.pixels[wins]] = hits.weights[:, wins]

    for hits in raster.rasterize(corners[..., :2], size, size):
        draw(hits)
    if (covered := triangles >= 0).mean() < 0.02:  # wires and specks miss the pixels' centres
        draw(raster.slivers(corners[..., :2], covered.reshape(size, size)))
    return depths, triangles, weights
