"""Points on an instance's triangles, and the geometry that a shader sees there."""

import math
from functools import cached_property

import numpy as np

from ..brdf import algebra
from ..brdf.algebra import Vector, cross, dot, normalize, pick
from .scene import Instance

_EDGE_MARGIN = 3e-4
_SEED_STRIDE = 1000

_GOLDEN, _SILVER = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1


class Points:
    """`triangles` is (N,) indices and `weights` (3, N) barycentric coordinates.

    Directions are float32 unit vectors in the world. As in Cycles, they are interpolated and
    mapped in the mesh's own space, and only then transformed.
    """

    def __init__(self, instance: Instance, triangles: np.ndarray, weights: np.ndarray) -> None:
        self.instance, self.triangles, self.weights = instance, triangles, weights
        self._primitive = instance.primitive
        self._uvs: dict[int, np.ndarray] = {}
        self._frames: dict[int, tuple[Vector, Vector]] = {}

    def __len__(self) -> int:
        return len(self.triangles)

    def take(self, indices: np.ndarray | slice) -> "Points":
        return Points(self.instance, self.triangles[indices], pick(self.weights, indices))

    def joined(self, other: "Points") -> "Points":
        triangles = np.r_[self.triangles, other.triangles]
        return Points(self.instance, triangles, np.c_[self.weights, other.weights])

    def uncolored(self) -> "Points":
        """The same points, as if the mesh had no vertex colours."""
        if not self._primitive.has("COLOR_0"):
            return self
        plain = Points(self.instance, self.triangles, self.weights)
        plain.color = np.ones((4, 1), np.float32)
        return plain

    @cached_property
    def position(self) -> Vector:
        """float64."""
        if not len(self):
            return np.empty((3, 0))
        corners = [values.astype(np.float64) for values in self._at_corners("POSITION")]
        matrix = self.instance.matrix
        return _transform(matrix[:3, :3], _blend(corners, self.weights)) + matrix[:3, 3:]

    @cached_property
    def face_normal(self) -> Vector:
        """Out of the triangle's front side."""
        return self._normal_to_world(self._flat_normal)

    @cached_property
    def normal(self) -> Vector:
        if not self._primitive.has("NORMAL"):
            return self.face_normal
        return self._normal_to_world(self._mesh_normal)

    @cached_property
    def color(self) -> np.ndarray:
        """COLOR_0 as RGBA, or one white for all points."""
        if not self._primitive.has("COLOR_0"):
            return np.ones((4, 1), np.float32)
        color = self._interpolate("COLOR_0")
        return color if len(color) == 4 else np.concatenate([color, np.ones_like(color[:1])])

    def uv(self, uv_set: int) -> np.ndarray:
        """(2, N), with V running down. A set that the mesh lacks reads (0, 0), as in viewers."""
        if uv_set not in self._uvs:
            name = f"TEXCOORD_{uv_set}"
            present = self._primitive.has(name)
            self._uvs[uv_set] = (
                self._interpolate(name) if present else np.zeros((2, len(self)), np.float32)
            )
        return self._uvs[uv_set]

    def mapped_normal(self, tangent_space: Vector, uv_set: int) -> Vector:
        """The normal that a normal map's decoded texels stand for."""
        return self._mapped(tangent_space, self._mesh_frame(uv_set))

    def derived_normal(self, tangent_space: Vector, uv_set: int) -> Vector:
        """As `mapped_normal`, with tangents made from the UVs even if the mesh stores some."""
        return self._mapped(tangent_space, self._frame_between(self._derived_tangents(uv_set)))

    def normal_map_axes(self, uv_set: int) -> list[Vector]:
        """What a normal map's X, Y and Z each add to the normal, before it is normalised."""
        matrix = _unit_scale(self.instance.normal_matrix)
        return [_transform(matrix, axis) for axis in (*self._mesh_frame(uv_set), self._mesh_normal)]

    def tangent_frame(self, uv_set: int) -> tuple[Vector, Vector]:
        """Tangent and bitangent, square to `normal`: towards the right and the top of the image."""
        normal = self.normal
        linear = _unit_scale(self.instance.matrix[:3, :3])
        tangent, bitangent = (_transform(linear, v) for v in self._mesh_frame(uv_set))
        tangent = normalize(tangent)
        tangent = tangent - normal * dot(normal, tangent)
        lost = dot(tangent, tangent) < 1e-8  # without UVs it may lie along the normal
        if lost.any():
            tangent = np.where(lost, algebra.tangent_frame(normal)[0], tangent)
        tangent = normalize(tangent)
        across = cross(normal, tangent)
        return tangent, np.where(dot(across, bitangent) < 0, -across, across)

    @cached_property
    def _vertices(self) -> np.ndarray:
        return np.ascontiguousarray(self._primitive.triangles.take(self.triangles, axis=0).T)

    @cached_property
    def _weights32(self) -> np.ndarray:
        return self.weights.astype(np.float32, copy=False)

    def _at_corners(self, name: str) -> list[np.ndarray]:
        values = self._primitive.attribute(name)
        return [values.take(vertex, axis=1) for vertex in self._vertices]

    def _interpolate(self, name: str) -> np.ndarray:
        return _blend(self._at_corners(name), self._weights32)

    @cached_property
    def _flat_normal(self) -> Vector:
        vectors = self._primitive.area_vectors.take(self.triangles, axis=1)
        return normalize(vectors).astype(np.float32)

    @cached_property
    def _mesh_normal(self) -> Vector:
        """Not normalised, which is what MikkTSpace asks of a shader."""
        return self._interpolate("NORMAL") if self._primitive.has("NORMAL") else self._flat_normal

    def _mesh_frame(self, uv_set: int) -> tuple[Vector, Vector]:
        if uv_set not in self._frames:
            is_stored = self._primitive.has("TANGENT") and self._primitive.has("NORMAL")
            corners = self._at_corners("TANGENT") if is_stored else self._derived_tangents(uv_set)
            self._frames[uv_set] = self._frame_between(corners)
        return self._frames[uv_set]

    def _derived_tangents(self, uv_set: int) -> list[np.ndarray]:
        table = self._primitive.tangents(uv_set, self.triangles)
        return [table[..., i].copy() for i in range(3)]

    def _frame_between(self, corners: list[np.ndarray]) -> tuple[Vector, Vector]:
        blended = _blend(corners, self._weights32)
        tangent, sign = blended[:3], blended[3]
        return tangent, cross(self._mesh_normal, tangent) * sign

    def _mapped(self, tangent_space: Vector, frame: tuple[Vector, Vector]) -> Vector:
        (x, y, z), (tangent, bitangent) = tangent_space, frame
        return self._normal_to_world(tangent * x + bitangent * y + self._mesh_normal * z)

    def _normal_to_world(self, normal: Vector) -> Vector:
        return normalize(_transform(_unit_scale(self.instance.normal_matrix), normal))


def _blend(corners: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Barycentric interpolation that keeps a constant exact. It uses up `corners`."""
    result, second, third = corners
    for corner, weight in ((second, weights[1]), (third, weights[2])):
        corner -= result
        corner *= weight
    second += third
    result += second
    return result


def _unit_scale(matrix: np.ndarray) -> np.ndarray:
    """The same map of directions, in a range that float32 can square."""
    return (matrix / max(np.abs(matrix).max(), 1e-300)).astype(np.float32)


def _transform(matrix: np.ndarray, vectors: Vector) -> Vector:
    return np.einsum("ij,jn->in", matrix, vectors)  # `@` would wake BLAS threads for so little


def scatter(instance: Instance, count: int, seed: int = 0) -> Points:
    """`count` points spread evenly by area, the same for one seed. Empty if there is no area.

    The triangles are lined up along a space-filling curve and their summed area is cut into equal
    strata, each of which is therefore a compact patch with one point in it. Where that point
    falls follows irrational steps, which cannot lock on to the rows of a regular mesh.
    """
    areas = instance.areas()
    if count < 1 or not areas.any():
        return Points(instance, np.empty(0, np.intp), np.empty((3, 0)))
    order = instance.primitive.spatial_order
    areas = areas[order]
    ends = np.cumsum(areas)

    steps = np.arange(count)
    turns = steps + seed * _SEED_STRIDE
    targets = (steps + (0.5 + turns * _SILVER) % 1) * (ends[-1] / count)
    chosen = np.searchsorted(ends, np.minimum(targets, ends[-1]))
    depth = np.sqrt(algebra.saturate(1 - (ends[chosen] - targets) / areas[chosen]))
    across = (0.5 + turns * _GOLDEN) % 1
    weights = np.stack([1 - depth, depth * (1 - across), depth * across])
    return Points(instance, order[chosen], inset(weights))


def inset(weights: np.ndarray) -> np.ndarray:
    """Barycentric weights kept off the edges, where a ray could hit the next face."""
    weights = np.maximum(weights, _EDGE_MARGIN)
    return weights / weights.sum(axis=0)
