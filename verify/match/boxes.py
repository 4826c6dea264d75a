"""A bounding volume hierarchy that answers for many points at once."""

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot

_BRANCHES = 4
_POINTS_AT_ONCE = 8192  # keeps the pairs in the processor's cache

_SPREAD = (
    (32, 0x001F00000000FFFF),
    (16, 0x001F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)
"""The shifts and masks that put two zeros after each of 21 bits."""


class BoxTree:
    """Boxes lined up along a Morton curve, and bundled four at a time up to the root."""

    def __init__(self, low: Vector, high: Vector) -> None:
        self._order = np.argsort(_morton_codes(low + high), kind="stable")
        self._levels: list[tuple[Vector, Vector]] = []
        low, high = low[:, self._order], high[:, self._order]
        while low.shape[1] > 1 or (low.size and not self._levels):
            nowhere = np.full((3, -low.shape[1] % _BRANCHES), np.inf)
            low = np.hstack([low, nowhere]).reshape(3, -1, _BRANCHES)
            high = np.hstack([high, -nowhere]).reshape(3, -1, _BRANCHES)
            self._levels.insert(0, (low, high))
            low, high = low.min(axis=2), high.max(axis=2)

    def near(
        self, points: Vector, reach: Scalar, *, nearest: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The indices of a point and a box, for each pair within `reach`, in the points' order.

        With `nearest`, a box is left out if all of another one is closer to the point.
        """
        pairs: list[tuple[np.ndarray, ...]] = [(np.empty(0, np.intp),) * 2]
        for start in range(0, points.shape[1] if self._levels else 0, _POINTS_AT_ONCE):
            chosen = np.arange(start, min(start + _POINTS_AT_ONCE, points.shape[1]))
            pairs.append(self._descend(points, reach, chosen, nearest))
        point, box = np.hstack(pairs)
        return point, self._order[box]

    def _descend(
        self, points: Vector, reach: Scalar, point: np.ndarray, nearest: bool
    ) -> tuple[np.ndarray, ...]:
        box = np.zeros_like(point)
        for low, high in self._levels:
            at = points.take(point, axis=1)[..., None]
            below, above = low.take(box, axis=1) - at, at - high.take(box, axis=1)
            outside = np.maximum(np.maximum(below, above), 0)
            limit = reach[point] ** 2
            if nearest and len(point):
                across = np.minimum(below, above)
                limit = np.minimum(limit, least_of_each(point, dot(across, across).min(axis=1)))
            pair, branch = np.nonzero(dot(outside, outside) <= limit[:, None])
            point, box = point[pair], box[pair] * _BRANCHES + branch
        return point, box


def least_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the least in its group. The members of a group stand together."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.minimum.reduceat(values, starts).repeat(np.diff(starts, append=len(groups)))


def best_of_each(groups: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The index of the first cheapest member of each group."""
    if not len(groups):
        return np.empty(0, np.intp)
    cheapest = np.flatnonzero(costs == least_of_each(groups, costs))
    return cheapest[np.diff(groups[cheapest], prepend=-1) != 0]


def _morton_codes(points: Vector) -> np.ndarray:
    if not points.size:
        return np.empty(0, np.int64)
    points = points - points.min(axis=1, keepdims=True)
    cells = (points / max(points.max(), 1e-30) * (2**21 - 1)).astype(np.int64)
    for shift, mask in _SPREAD:
        cells = (cells | cells << shift) & mask
    return cells[0] | cells[1] << 1 | cells[2] << 2
