"""Shadow rays against triangles, through a bounding volume hierarchy.

The tree is complete and four wide, so it needs no pointers. All rays descend it together, a level
at a time, as a list of (ray, node) pairs.
"""

import numpy as np

from ...brdf.algebra import Vector, cross, dot

_WIDTH = 4
_PAIRS_AT_ONCE = 1 << 13
_EDGE_SLACK = 1e-5
"""Triangles are this much larger, so that rounding lets no ray through between two of them."""


class Occluders:
    """Opaque triangles, given as (T, 3, 3) corners in the world."""

    def __init__(self, corners: np.ndarray) -> None:
        self._centre = np.median(corners[:, 0], axis=0)[:, None]  # float32 is finest about zero
        local = (corners.transpose(1, 2, 0) - self._centre).astype(np.float32)
        self._spread = np.median(np.abs(local).max(axis=(0, 1)))
        order = _split_at_medians(local.sum(axis=0))
        spare = np.ones(len(order), bool)
        spare[np.unique(order, return_index=True)[1]] = False
        local = local[..., order]
        self._triangles = np.concatenate([local[0], local[1] - local[0], local[2] - local[0]])

        low, high = (np.where(spare, np.nan, end) for end in (local.min(axis=0), local.max(axis=0)))
        self._levels: list[np.ndarray] = []
        """From the root down: (low or high, axis, child, node)."""
        while (count := low.shape[1]) > 1:
            low, high = (end.reshape(3, -1, min(count, _WIDTH)) for end in (low, high))
            self._levels.insert(0, np.stack([low, high]).swapaxes(2, 3).copy())
            low, high = np.fmin.reduce(low, axis=2), np.fmax.reduce(high, axis=2)

    def clearance(self, position: Vector) -> np.ndarray:
        """How far above a surface a ray must start, for rounding not to put it below."""
        return 4e-6 * (np.abs(position - self._centre).max(axis=0) + self._spread)

    def block(self, origin: Vector, direction: Vector, distance: np.ndarray) -> np.ndarray:
        """Whether each ray meets a triangle, from either side, within its distance."""
        blocked = np.zeros(len(distance), bool)
        with np.errstate(all="ignore"):  # a ray parallel to a plane gives inf or NaN, and misses
            rays = np.vstack([origin - self._centre, 1 / direction, distance], dtype=np.float32)
            everyone = np.arange(len(distance))
            pending = [(0, everyone, np.zeros_like(everyone))]
            while pending:
                level, ray, node = pending.pop()
                if len(ray) > _PAIRS_AT_ONCE:
                    half = len(ray) // 2
                    pending += [(level, ray[half:], node[half:]), (level, ray[:half], node[:half])]
                elif level == len(self._levels):
                    triangles = self._triangles.take(node, axis=1)
                    hit = _hits(triangles, rays.take(ray, axis=1), direction.take(ray, axis=1))
                    blocked[ray[hit]] = True
                elif len(ray):
                    boxes = self._levels[level].take(node, axis=3)
                    pair, child = np.divmod(_entered(boxes, rays.take(ray, axis=1)), boxes.shape[2])
                    pending.append((level + 1, ray[pair], node[pair] * boxes.shape[2] + child))
        return blocked


def _split_at_medians(centres: Vector) -> np.ndarray:
    """An order in which each aligned run is compact. Repeats pad it to a power of two."""
    count = centres.shape[1]
    size = max(1 << (count - 1).bit_length(), 2)
    order = (np.arange(size) * count // size)[None]
    while order.shape[1] > 1:
        points = centres[:, order]
        longest = np.ptp(points, axis=2).argmax(axis=0)
        halves = np.argpartition(points[longest, np.arange(len(order))], order.shape[1] // 2)
        order = np.take_along_axis(order, halves, 1).reshape(2 * len(order), -1)
    return order.ravel()


def _entered(boxes: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The slab test, as flat indices into (pair, child). It uses up `boxes`."""
    boxes -= rays[:3, None]
    boxes *= rays[3:6, None]
    near, far = np.minimum(*boxes).max(axis=0), np.maximum(*boxes).min(axis=0)
    entered = np.maximum(near, 0) <= np.minimum(far * (1 + _EDGE_SLACK), rays[6])
    return np.flatnonzero(entered.T)


def _hits(triangles: np.ndarray, rays: np.ndarray, direction: Vector) -> np.ndarray:
    """Möller and Trumbore (1997)."""
    offset, first, second = rays[:3] - triangles[:3], triangles[3:6], triangles[6:]
    p, q = cross(direction, second), cross(offset, first)
    scale = 1 / dot(first, p)
    u, v, t = dot(offset, p) * scale, dot(direction, q) * scale, dot(second, q) * scale
    inside = np.minimum(np.minimum(u, v), 1 - u - v) >= -_EDGE_SLACK
    return inside & (t > 0) & (t < rays[6])
