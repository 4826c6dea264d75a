"""Looks at an exported surface from afar: which point of it lies under each pixel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector, cross, dot, normalize, vector
from ...gltf.surface import Points
from ...imaging import raster

_FILL = 0.92
"""The share of the picture's width that the surface takes."""

_INSET = 1e-3  # keeps a point off its triangle's edges, where a ray could hit the next one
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


@dataclass(frozen=True, eq=False)
class View:
    """An orthographic picture of `size` × `size` pixels."""

    size: int
    axes: np.ndarray
    """Rows: the picture's right, its up, and the way to the eye."""
    points: Points
    pixels: np.ndarray
    """The flat index of the pixel that shows each point, in rising order."""

    @property
    def eye(self) -> Vector:
        return self.direction(0, 0, 1)

    def direction(self, right: float, up: float, near: float) -> Vector:
        return normalize(self.axes.T @ vector(right, up, near)).astype(np.float32)

    @cached_property
    def offsets(self) -> Vector:
        """From the middle of what is seen to each point, in units of its radius."""
        offsets = self.points.position - self.points.position.mean(axis=1, keepdims=True)
        return (offsets / max(np.sqrt(dot(offsets, offsets).max()), 1e-30)).astype(np.float32)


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
        if score > best_score:
            best, best_score = view, score
    assert best is not None
    return best


def _look(eye: Vector, spots: Points, size: int) -> tuple[View, np.ndarray]:
    """The view of the spots' surface, and which of the spots nothing hides."""
    right = normalize(cross(vector(0, 0, 1), eye))
    axes = np.hstack([right, cross(eye, right), eye]).T
    instance, drawn = spots.instance, np.flatnonzero(spots.instance.areas())
    to_picture = (axes * [[1], [-1], [1]]) @ instance.matrix[:3, :3]  # rows run down
    vertices = np.einsum("ij,jn->ni", to_picture, instance.primitive.attribute("POSITION"))
    corners = vertices[instance.primitive.triangles[drawn]]
    low, high = (end(corners.reshape(-1, 3).T, axis=1) for end in (np.min, np.max))
    scale = _FILL * size / (high - low)[:2].max()
    vertices, corners = ((v - (low + high) / 2) * scale + size / 2 for v in (vertices, corners))

    depths, triangles, weights = _nearest_hits(corners, size)
    pixels = np.flatnonzero(triangles >= 0)
    inside = _INSET + np.clip(weights[:, pixels], 0, 1) * (1 - 3 * _INSET)
    points = Points(instance, drawn[triangles[pixels]], inside / inside.sum(axis=0))

    around = vertices[instance.primitive.triangles[spots.triangles]]
    x, y, depth = np.einsum("nci,cn->in", around, spots.weights)
    is_seen = depth > depths[y.astype(np.intp) * size + x.astype(np.intp)] - 3
    return View(size, axes, points, pixels), is_seen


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
