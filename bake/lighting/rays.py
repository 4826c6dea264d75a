"""Shadow rays against triangles, through a bounding volume hierarchy.

The tree is complete and four wide, so it needs no pointers. All rays descend it together, a level
at a time, as a list of (ray, node) pairs.
"""

import numpy as np

from ...brdf.algebra import Vector, cross, dot

_WIDTH = 4
_RAYS_AT_ONCE = 1 << 12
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
        """From the root down: (low or high, axis, node, child). NaN is no box."""
        while (count := low.shape[1]) > 1:
            boxes = np.pad(
                [low, high], ((0, 0), (0, 0), (0, -count % _WIDTH)), constant_values=np.nan
            )
            self._levels.insert(0, boxes := boxes.reshape(2, 3, -1, _WIDTH))
            low, high = np.fmin.reduce(boxes[0], axis=2), np.fmax.reduce(boxes[1], axis=2)

    def clearance(self, position: Vector) -> np.ndarray:
        """How far above a surface a ray must start, for rounding not to put it below."""
        return 4e-6 * (np.abs(position - self._centre).max(axis=0) + self._spread)

    def block(self, origin: Vector, direction: Vector, distance: np.ndarray) -> np.ndarray:
        """Whether each ray meets a triangle, from either side, within its distance."""
        blocked = np.zeros(len(distance), bool)
        with np.errstate(all="ignore"):  # a ray parallel to a plane gives inf or NaN, and misses
            for start in range(0, len(distance), _RAYS_AT_ONCE):
                some = np.s_[..., start : start + _RAYS_AT_ONCE]
                rays = origin[some] - self._centre, direction[some], distance[some]
                blocked[some][self._blocked(np.vstack(rays, dtype=np.float32))] = True
        return blocked

    def _blocked(self, rays: np.ndarray) -> np.ndarray:
        """Indices into (origin, direction, distance) columns, with repeats."""
        slabs = np.vstack([rays[:3], 1 / rays[3:6], rays[6]])[..., None].repeat(_WIDTH, axis=2)
        everyone = np.arange(rays.shape[1])
        pending, found = [(0, everyone, np.zeros_like(everyone))], [everyone[:0]]
        while pending:
            level, ray, node = pending.pop()
            if len(ray) > 3 * _RAYS_AT_ONCE:
                half = len(ray) // 2
                pending += [(level, ray[half:], node[half:]), (level, ray[:half], node[:half])]
            elif level == len(self._levels):
                found.append(ray[_hits(self._triangles.take(node, 1), rays.take(ray, 1))])
            elif len(ray):
                entered = _entered(self._levels[level].take(node, 2), slabs.take(ray, 1))
                pair, child = entered >> 2, entered & 3
                pending.append((level + 1, ray.take(pair), node.take(pair) * _WIDTH + child))
        return np.concatenate(found)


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


def _entered(boxes: np.ndarray, slabs: np.ndarray) -> np.ndarray:
    """The slab test, as flat indices into (pair, child). It uses up `boxes`."""
    boxes -= slabs[:3]
    boxes *= slabs[3:6]
    near, far = np.minimum(boxes[0], boxes[1]), np.maximum(boxes[0], boxes[1], out=boxes[1])
    near = np.maximum(np.maximum(near[0], near[1]), np.maximum(near[2], 0))
    far = np.minimum(np.minimum(far[0], far[1]), np.minimum(far[2], slabs[6]))
    return np.flatnonzero(near <= far * (1 + _EDGE_SLACK))


def _hits(triangles: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Möller and Trumbore (1997)."""
    direction = rays[3:6]
    offset, first, second = rays[:3] - triangles[:3], triangles[3:6], triangles[6:]
    p, q = cross(direction, second), cross(offset, first)
    scale = 1 / dot(first, p)
    u, v, t = dot(offset, p) * scale, dot(direction, q) * scale, dot(second, q) * scale
    inside = np.minimum(np.minimum(u, v), 1 - u - v) >= -_EDGE_SLACK
    return inside & (t > 0) & (t < rays[6])
