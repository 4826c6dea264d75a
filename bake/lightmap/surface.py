"""The triangles of many meshes as one list in the world, points on them, and rays against them.

Here and in the rest of the light map, an array has one row for each triangle or point.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...gltf.scene import Instance

_ROUNDING = 32 * float(np.finfo(np.float32).eps)
"""Of a coordinate: the most by which the exporter and Cycles may disagree on a triangle's place."""


class Spots(NamedTuple):
    """Points, each on one side of a triangle."""

    triangles: np.ndarray
    weights: np.ndarray
    """(N, 3) barycentric coordinates."""
    is_back: np.ndarray

    def take(self, some: np.ndarray) -> "Spots":
        return Spots(*(column[some] for column in self))

    def blend(self, corners: np.ndarray) -> np.ndarray:
        """(N, C), from the (T, 3, C) values at the corners of every triangle."""
        return np.einsum("nk,nkc->nc", self.weights, corners[self.triangles])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


class Surface:
    def __init__(self, parts: Sequence[Instance]) -> None:
        self.parts = parts
        counts = [len(part.primitive.triangles) for part in parts]
        self.starts = np.cumsum([0, *counts])
        """Where each part's triangles begin, and then where the last one's end."""
        self.part_of = np.arange(len(parts)).repeat(counts)
        self.corners = np.concatenate([p.positions().T[p.primitive.triangles] for p in parts])
        """(T, 3, 3)"""
        self.is_mirrored = np.array([part.handedness < 0 for part in parts])[self.part_of]
        across = np.cross(*(self.corners[:, k] - self.corners[:, 0] for k in (1, 2)))
        self.facing = unit(across) * np.where(self.is_mirrored, -1, 1)[:, None]
        """(T, 3), out of the front."""
        self.normals = self.facing[:, None].repeat(3, axis=1)
        """(T, 3, 3), for shading."""
        for part, start, end in zip(parts, self.starts, self.starts[1:], strict=False):
            if part.primitive.has("NORMAL"):
                normals = (part.normal_matrix @ part.primitive.attribute("NORMAL")).T
                self.normals[start:end] = unit(normals)[part.primitive.triangles]
        reach = [np.abs(part.bounds()).max() * _ROUNDING + part.grid for part in parts]
        self.clearance = np.array(reach)[self.part_of]
        """(T,): a height above each triangle that is surely above Blender's own."""

    def outward(self, spots: Spots) -> np.ndarray:
        return self.facing[spots.triangles] * np.where(spots.is_back, -1, 1)[:, None]

    def above(self, spots: Spots, clearances: float) -> np.ndarray:
        height = clearances * self.clearance[spots.triangles, None]
        return spots.blend(self.corners) + self.outward(spots) * height


@dataclass(frozen=True)
class Hits:
    triangles: np.ndarray
    """-1 where a ray meets nothing."""
    distance: np.ndarray
    """Infinite there."""
    is_back: np.ndarray


class Tracer:
    """Finds the first of the `chosen` triangles along rays.

    Those of `bodies` are sunk a little, so that where two abut, a ray first meets the one it is in.
    """

    def __init__(
        self, surface: Surface, chosen: np.ndarray, bodies: np.ndarray | bool = False
    ) -> None:
        from mathutils.bvhtree import BVHTree

        self._facing, self._triangles = surface.facing, np.r_[np.flatnonzero(chosen), -1]
        sunk = surface.facing * (bodies * surface.clearance / 4)[:, None]
        corners = (surface.corners - sunk[:, None])[chosen].reshape(-1, 3)
        faces = np.arange(len(corners)).reshape(-1, 3)
        self._tree = BVHTree.FromPolygons(corners.tolist(), faces.tolist(), all_triangles=True)

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        """Either may be one vector for all rays."""
        origins, directions = np.broadcast_arrays(np.atleast_2d(origins), directions)
        rays = (zip(*values.T.tolist(), strict=True) for values in (origins, directions))
        found = [
            (-1, np.inf) if index is None else (index, distance)
            for _, _, index, distance in map(self._tree.ray_cast, *rays)
        ]
        index, distance = np.reshape(found, (-1, 2)).T
        triangles = self._triangles[index.astype(np.intp)]
        is_back = ((self._facing[triangles] * directions).sum(axis=1) > 0) & (triangles >= 0)
        return Hits(triangles, distance, is_back)

    def connects(self, origins: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether nothing lies between each pair of points."""
        offsets = np.atleast_2d(ends - origins)
        return self.cast(origins, unit(offsets)).distance > np.linalg.norm(offsets, axis=1)
