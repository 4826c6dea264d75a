"""The nearest vertex, or the nearest point of the surface, on any of many instances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, cross, dot, normalize, saturate
from ...gltf.mikktspace import weld
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from .boxes import BoxTree, best_of_each


@dataclass(frozen=True)
class Nearest:
    """One for each of the questions that has an answer."""

    asked: np.ndarray
    """The index of its question."""
    position: Vector
    distance: Scalar
    triangle: np.ndarray
    weights: np.ndarray

    def take(self, chosen: np.ndarray) -> "Nearest":
        return Nearest(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


class Geometry:
    """Instances that have an area. Each mesh is indexed once, however often it is drawn.

    A question is a point in the world, the index of the instance to search, and a reach.
    """

    def __init__(self, instances: Sequence[Instance]) -> None:
        self.instances = instances
        self.matrices = np.array([instance.matrix for instance in instances]).reshape(-1, 4, 4)
        numbers: dict[Primitive, int] = {}
        self.mesh_numbers = np.array(
            [numbers.setdefault(instance.primitive, len(numbers)) for instance in instances], int
        )
        self._meshes = [_IndexedMesh(primitive) for primitive in numbers]

    def around(self, points: Vector, reach: Scalar) -> tuple[np.ndarray, np.ndarray]:
        """The indices of a point and an instance, wherever its box lies within reach."""
        return self._boxes.near(points, np.broadcast_to(reach, points.shape[1]))

    def nearest_vertex(self, points: Vector, instance: np.ndarray, reach: Scalar) -> Nearest:
        found, reach = [], np.broadcast_to(reach, len(instance))
        for mesh, asked, local, local_reach in self._by_mesh(points, instance, reach):
            point, vertex = mesh.vertex_tree.near(local, local_reach, nearest=True)
            first = best_of_each(point, np.zeros(len(point)))
            nothing = np.zeros((3, len(first)))
            found.append((asked[point[first]], mesh.vertices[:, vertex[first]], 0 * first, nothing))
        return self._in_world(found, points, instance, reach)

    def nearest_point(
        self, points: Vector, instance: Any, reach: Scalar, normals: Vector | None = None
    ) -> Nearest:
        """With `normals`, only triangles that face the same way are looked at."""
        instance, reach = (np.broadcast_to(each, points.shape[1]) for each in (instance, reach))
        found = []
        for mesh, asked, local, local_reach in self._by_mesh(points, instance, reach):
            point, triangle = mesh.triangle_tree.near(local, local_reach, nearest=normals is None)
            if normals is not None:
                linear = self.matrices[instance[asked], :3, :3]
                facing = normalize(np.einsum("nji,jn->in", linear, normals[:, asked]))
                keep = dot(facing[:, point], mesh.normals[:, triangle]) > 0
                point, triangle = point[keep], triangle[keep]
            corners = mesh.corners[..., triangle]
            weights = closest_weights(local[:, point], *corners)
            closest = (corners * weights[:, None]).sum(axis=0)
            offset = closest - local[:, point]
            best = best_of_each(point, dot(offset, offset))
            triangle = mesh.solid[triangle[best]]
            found.append((asked[point[best]], closest[:, best], triangle, weights[:, best]))
        return self._in_world(found, points, instance, reach)

    @cached_property
    def _boxes(self) -> BoxTree:
        bounds = np.array([instance.bounds() for instance in self.instances]).reshape(-1, 2, 3)
        return BoxTree(bounds[:, 0].T, bounds[:, 1].T)

    @cached_property
    def inverses(self) -> np.ndarray:
        """(N, 4, 4) from the world to each mesh. A flattened one has no true inverse."""
        inverses = self.matrices.copy()
        inverses[:, :3, :3] = np.linalg.pinv(self.matrices[:, :3, :3])
        inverses[:, :3, 3:] = -inverses[:, :3, :3] @ self.matrices[:, :3, 3:]
        return inverses

    @cached_property
    def _stretch(self) -> Scalar:
        """The most by which each inverse lengthens anything."""
        return np.linalg.norm(self.inverses[:, :3, :3], 2, axis=(1, 2))

    def _by_mesh(
        self, points: Vector, instance: np.ndarray, reach: Scalar
    ) -> Iterator[tuple["_IndexedMesh", np.ndarray, Vector, Scalar]]:
        """The questions about each mesh, with their points and reaches in its own space."""
        for number, asked in grouped(self.mesh_numbers[instance]):
            own = instance[asked]
            local = transform_each(self.inverses[own], points[:, asked])
            yield self._meshes[number], asked, local, reach[asked] * self._stretch[own]

    def _in_world(
        self, found: list[tuple], points: Vector, instance: np.ndarray, reach: Scalar
    ) -> Nearest:
        none = (np.empty(0, np.intp), np.empty((3, 0))) * 2
        asked, local, triangle, weights = map(np.hstack, zip(none, *found, strict=True))
        position = transform_each(self.matrices[instance[asked]], local)
        distance = np.linalg.norm(position - points[:, asked], axis=0)
        hits = Nearest(asked, position, distance, triangle, weights)
        return hits.take(np.flatnonzero(distance <= reach[asked]))


class _IndexedMesh:
    def __init__(self, primitive: Primitive) -> None:
        self._primitive = primitive

    @cached_property
    def vertices(self) -> Vector:
        """Each place once."""
        positions = self._primitive.attribute("POSITION")
        return positions[:, np.unique(weld(positions), return_index=True)[1]].astype(np.float64)

    @cached_property
    def vertex_tree(self) -> BoxTree:
        return BoxTree(self.vertices, self.vertices)

    @cached_property
    def solid(self) -> np.ndarray:
        """The triangles that have an area."""
        return np.flatnonzero(self._primitive.area_vectors.any(axis=0))

    @cached_property
    def corners(self) -> np.ndarray:
        """(corner, axis, solid triangle)."""
        positions = self._primitive.attribute("POSITION").astype(np.float64)
        return positions[:, self._primitive.triangles[self.solid].T].swapaxes(0, 1)

    @cached_property
    def normals(self) -> Vector:
        return self._primitive.area_vectors[:, self.solid]

    @cached_property
    def triangle_tree(self) -> BoxTree:
        return BoxTree(self.corners.min(axis=0), self.corners.max(axis=0))


def closest_weights(point: Vector, a: Vector, b: Vector, c: Vector) -> np.ndarray:
    """(3, N) barycentric weights of the closest point of each triangle."""
    a, b, c = a - point, b - point, c - point
    normal = cross(b - a, c - a)
    weights = np.stack([dot(normal, cross(p, q)) for p, q in ((b, c), (c, a), (a, b))])
    weights /= dot(normal, normal)
    least = np.where((weights >= 0).all(axis=0), 0, np.inf)
    for first, (start, end) in enumerate(((a, b), (b, c), (c, a))):
        edge = end - start
        along = saturate(-dot(start, edge) / dot(edge, edge))
        offset = start + edge * along
        squared = dot(offset, offset)
        on_edge = np.roll([1 - along, along, 0 * along], first, axis=0)
        weights, least = np.where(squared < least, on_edge, weights), np.minimum(squared, least)
    return weights


def transform_each(matrices: np.ndarray, points: Vector) -> Vector:
    """Each point by its own (4, 4) matrix."""
    return np.einsum("nij,jn->in", matrices[:, :3, :3], points) + matrices[:, :3, 3].T


def grouped(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label, with the indices at which it stands."""
    order = np.argsort(labels, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(members):
            yield int(labels[members[0]]), members
