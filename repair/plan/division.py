"""Cuts a primitive's triangles until no edge is longer than a limit.

Each cut halves a triangle's longest edge. Whether an edge is cut depends on that edge alone, so
both of its triangles end up with the same vertices on it, and no crack opens.
"""

from dataclasses import dataclass

import numpy as np

from ...gltf.scene import Instance
from ...gltf.surface import Points
from ..edits import Division


class DividedMesh:
    def __init__(self, instance: Instance) -> None:
        primitive = instance.primitive
        self.vertices = primitive.triangles.copy()
        """(T, 3): the primitive's own, and then the new ones."""
        self.parents = np.arange(len(self.vertices))
        self.weights = np.tile(np.eye(3), (len(self.vertices), 1, 1))
        """(T, 3, 3): for each corner, its barycentric weights in the parent."""
        self._positions = primitive.attribute("POSITION").T @ instance.matrix[:3, :3].T
        self._cuts: list[tuple[np.ndarray, np.ndarray]] = []
        self._edges, self._middles = np.empty(0, np.int64), np.empty(0, np.intp)

    @property
    def vertex_count(self) -> int:
        return len(self._positions)

    def edge_lengths(self) -> np.ndarray:
        """(T, 3): from each corner to the next."""
        corners = self._positions[self.vertices]
        return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)

    def refine(self, longest: float, most: int) -> bool:
        """False if that would take more than `most` triangles. The mesh is then half cut."""
        while len(cut := np.flatnonzero((lengths := self.edge_lengths()).max(axis=1) > longest)):
            if len(self.vertices) + len(cut) > most:
                return False
            self._cut(cut, lengths[cut].argmax(axis=1))
        return True

    def _cut(self, cut: np.ndarray, first: np.ndarray) -> None:
        """Each triangle keeps the half at its corner `first`. The other halves are appended."""
        second, halves = (first + 1) % 3, np.arange(len(cut))
        middle = self._middle_of(self.vertices[cut, first], self.vertices[cut, second])
        weight = (self.weights[cut, first] + self.weights[cut, second]) / 2
        vertices, weights = self.vertices[cut], self.weights[cut]
        vertices[halves, first], weights[halves, first] = middle, weight
        self.vertices[cut, second], self.weights[cut, second] = middle, weight

        corners, others = np.zeros(len(self.vertices), np.intp), np.full(len(self.vertices), -1)
        corners[cut], others[cut] = first, len(self.vertices) + halves
        self._cuts.append((corners, others))
        self.vertices = np.concatenate([self.vertices, vertices])
        self.weights = np.concatenate([self.weights, weights])
        self.parents = np.concatenate([self.parents, self.parents[cut]])

    def _middle_of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        edges = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
        new = np.setdiff1d(edges, self._edges)
        numbers = np.r_[self._middles, self.vertex_count + np.arange(len(new))]
        middles = (self._positions[new >> 32] + self._positions[new & 0xFFFFFFFF]) / 2
        self._positions = np.concatenate([self._positions, middles])
        order = np.argsort(known := np.r_[self._edges, new])
        self._edges, self._middles = known[order], numbers[order]
        return self._middles[np.searchsorted(self._edges, edges)]

    def locate(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The (3, N) vertices round points of the primitive, and their weights."""
        triangles, weights = points.triangles.copy(), points.weights.astype(np.float64)
        for corners, others in self._cuts:
            inside = np.flatnonzero(others[triangles] >= 0)
            first = corners[triangles[inside]]
            second = (first + 1) % 3
            near, far = weights[first, inside], weights[second, inside]
            moves = far > near
            weights[first, inside] = np.where(moves, 2 * near, near - far)
            weights[second, inside] = np.where(moves, far - near, 2 * far)
            triangles[inside[moves]] = others[triangles[inside[moves]]]
        return self.vertices[triangles].T, weights

    def points(self, instance: Instance, pattern: np.ndarray) -> Points:
        """On the primitive: a point at each of the (K, 3) barycentric weights in every triangle."""
        weights = np.einsum("kc,tcw->wtk", pattern, self.weights).reshape(3, -1)
        return Points(instance, self.parents.repeat(len(pattern)), weights)

    def division(self) -> Division | None:
        weights = np.moveaxis(self.weights, 2, 0)
        return Division(self.parents, weights) if self._cuts else None


@dataclass(frozen=True, eq=False)
class VertexColors:
    mesh: DividedMesh
    values: np.ndarray
    """(3, vertices)"""

    def at(self, points: Points) -> np.ndarray:
        vertices, weights = self.mesh.locate(points)
        return (self.values[:, vertices] * weights).sum(axis=1).astype(np.float32)

    def corners(self) -> np.ndarray:
        """(3, T, 3)"""
        return self.values[:, self.mesh.vertices].astype(np.float32)
