"""Fits vertex colours to what a tile leaves out of a base colour, such as broad dirt."""

from dataclasses import dataclass

import numpy as np

from ...gltf.surface import Points
from .division import DividedMesh

PATTERN = np.array([np.roll(w, i) for w in ((0.8, 0.1, 0.1), (0.1, 0.45, 0.45)) for i in range(3)])
"""Where in each triangle the colour is measured."""

_ITERATIONS = 30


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


def fit_colors(
    mesh: DividedMesh, points: Points, tile: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """(3, vertices): the colours whose product with `tile` is nearest to `wanted` at the points.

    The least-squares problem is solved by Jacobi steps. Errors weigh as they would in sRGB.
    """
    vertices, weights = mesh.locate(points)

    def to_vertices(values: np.ndarray) -> np.ndarray:
        sums = (
            np.bincount(vertices.ravel(), (weights * v).ravel(), mesh.vertex_count) for v in values
        )
        return np.array(list(sums))

    trust = tile / (tile + 0.02)
    mass = to_vertices(trust * tile)
    mean = (trust * wanted).sum(axis=1) / (trust * tile).sum(axis=1).clip(1e-12)
    colors = np.tile(mean[:, None], mesh.vertex_count)
    for _ in range(_ITERATIONS):
        error = wanted - tile * (colors[:, vertices] * weights).sum(axis=1)
        colors = (colors + to_vertices(trust * error) / (mass + 1e-4)).clip(0, 4 * mean[:, None])
    return colors
