"""Moves points along a surface, across the edges of its triangles and the seams of its UVs."""

from weakref import WeakKeyDictionary

import numpy as np

from ..brdf.algebra import Vector, cross, dot, normalize
from .mikktspace import next_round_vertex, weld
from .primitive import Primitive
from .surface import Points, inset

_CREASE = 0.7
"""The cosine of the sharpest fold that a path crosses, which is about 45°."""

_MAX_EDGES = 64  # a path that is caught in a sliver stops where it is

_neighbours: WeakKeyDictionary[Primitive, np.ndarray] = WeakKeyDictionary()


def walk(start: Points, steps: Vector) -> Points:
    """Where straight paths end. Each of `steps` is a vector in the world, along its triangle.

    A path unfolds each edge that it meets. At a border or a crease it is mirrored instead, which
    keeps an even spread of points even.
    """
    triangles, weights = start.triangles.copy(), start.weights.astype(np.float64)
    moving, steps = np.arange(len(start)), steps.astype(np.float64)
    slopes = _slopes(start, triangles)
    for _ in range(_MAX_EDGES):
        rates = np.einsum("cin,in->cn", slopes, steps)
        times = weights[:, moving] / np.maximum(-rates, 1e-300)
        times[rates >= 0] = np.inf
        time = np.minimum(times.min(axis=0), 1)
        weights[:, moving] = np.maximum(weights[:, moving] + rates * time, 0)
        leaving = np.flatnonzero(time < 1)
        if not len(leaving):
            break
        moving, opposite = moving[leaving], times[:, leaving].argmin(axis=0)
        steps = steps[:, leaving] * (1 - time[leaving])
        inward = normalize(slopes[opposite, :, leaving].T)
        across = dot(steps, inward)

        triangles[moving], weights[:, moving], opposite = _cross_edges(
            start.instance.primitive, triangles[moving], weights[:, moving], opposite
        )
        slopes = _slopes(start, triangles[moving])
        onward = normalize(slopes[opposite, :, np.arange(len(moving))].T)
        steps -= across * (inward + onward)
    return Points(start.instance, triangles, inset(weights))


def _slopes(points: Points, triangles: np.ndarray) -> np.ndarray:
    """(corners, 3, N): the gradient in the world of each barycentric weight."""
    primitive, linear = points.instance.primitive, points.instance.matrix[:3, :3]
    distinct, places = np.unique(triangles, return_inverse=True)
    corners = primitive.attribute("POSITION")[:, primitive.triangles[distinct].T]
    a, b, c = np.einsum("ij,jcn->cin", linear, corners)
    normal = cross(b - a, c - a)
    normal /= np.maximum(dot(normal, normal), 1e-300)
    return np.stack([cross(normal, edge) for edge in (c - b, a - c, b - a)]).take(places, axis=2)


def _cross_edges(
    primitive: Primitive, triangles: np.ndarray, weights: np.ndarray, opposite: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points on the edges that face the corners `opposite`, as the triangles beyond hold them."""
    if primitive not in _neighbours:
        places = weld(primitive.attribute("POSITION"))
        _neighbours[primitive] = next_round_vertex(places[primitive.triangles])
    each, first = np.arange(len(triangles)), (opposite + 1) % 3
    beyond, corner = np.divmod(_neighbours[primitive][3 * triangles + first], 3)
    normals = (normalize(primitive.area_vectors[:, side]) for side in (triangles, beyond))
    is_open = (beyond != triangles) & (dot(*normals) > _CREASE)

    moved = np.zeros_like(weights)
    moved[corner, each], moved[corner - 1, each] = weights[first, each], weights[opposite - 1, each]
    return (
        np.where(is_open, beyond, triangles),
        np.where(is_open, moved, weights),
        np.where(is_open, (corner + 1) % 3, opposite),
    )
