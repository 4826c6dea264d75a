"""The surfaces from which a file was made, and on which of them each of its triangles lies.

Optimisers rename, join, instance, round and simplify, but every vertex that they keep is still
where the original had it, give or take the grid. Names only settle ties.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import Vector
from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance
from .boxes import best_of_each
from .nearest import Geometry

NOWHERE = -1

_VERTICES_AT_ONCE = 1 << 14  # each is paired with every original whose box it is in

_OFF_CENTRE, _OTHER_MATERIAL, _OTHER_NODE = 4.0, 0.5, 0.25
"""What speaks against an original, in corners that are not on one of its vertices."""


@dataclass(frozen=True, eq=False)
class Named:
    """An instance, with the name of its material."""

    instance: Instance
    material: str | None
    uv_sets: frozenset[int] = frozenset()
    """Those that the material reads."""

    @classmethod
    def of(cls, document: Document, instance: Instance) -> "Named":
        if instance.primitive.material is None:
            return cls(instance, None)
        material = materials.read(document, instance.primitive.material)
        uv_sets = frozenset(texture.tex_coord for texture in material.textures.values())
        return cls(instance, material.name, uv_sets)

    def unlikeness(self, original: "Named") -> float:
        """How much their names speak against this having been made from `original`."""
        is_other_node = original.instance.names[0] not in self.instance.names
        return _OTHER_MATERIAL * (self.material != original.material) + _OTHER_NODE * is_other_node


@dataclass(frozen=True)
class Traced:
    original: np.ndarray
    """For each triangle: the index of the original that it lies on, or NOWHERE."""
    corners: np.ndarray
    """(3, T, 3) world positions: each corner where that original has it."""


class Originals(Geometry):
    def __init__(self, named: Sequence[Named]) -> None:
        super().__init__([each.instance for each in named])
        self.named = named
        numbers: dict[str | None, int] = {}
        self._materials = np.array([numbers.setdefault(n.material, len(numbers)) for n in named])

    def choose(self, drawn: Named, candidates: Sequence[int]) -> int:
        """Among originals that fit equally well."""
        indices = np.array(candidates, int)
        if len(indices) < 2:
            return int(indices[0]) if len(indices) else NOWHERE
        return int(self._cheapest(drawn, 0 * indices, indices, np.zeros(len(indices)))[1][0])

    def trace(self, drawn: Named, reach: float, has_vertices: bool = True) -> Traced:
        """`reach` is how far a vertex may have moved. `has_vertices`: those are the original's."""
        instance, triangles = drawn.instance, drawn.instance.primitive.triangles
        positions = instance.positions()
        traced = Traced(np.full(len(triangles), NOWHERE), positions[:, triangles])
        keys, places, is_vertex = self._hits(positions, reach)
        triangle, original, hit = self._holding_every_corner(triangles, keys)

        is_vertex &= has_vertices
        costs = (~is_vertex[hit]).sum(axis=1, dtype=float)
        doubtful = np.flatnonzero((costs > 0) | (np.bincount(triangle)[triangle] > 1))
        centres = places[:, hit[doubtful]].mean(axis=2)
        normals = instance.normal_matrix @ instance.primitive.area_vectors[:, triangle[doubtful]]
        under = self.nearest_point(centres, original[doubtful], reach, normals).asked
        costs[np.delete(doubtful, under)] += _OFF_CENTRE
        # A simplified triangle cuts across, but between vertices. Any other merely touches.
        fits = np.flatnonzero(costs <= _OFF_CENTRE)

        best, chosen = self._cheapest(drawn, triangle[fits], original[fits], costs[fits])
        best = fits[best]
        traced.original[triangle[best]] = chosen
        traced.corners[:, triangle[best]] = places[:, hit[best]]
        return traced

    def _hits(self, positions: Vector, reach: float) -> tuple[np.ndarray, Vector, np.ndarray]:
        """Every pair of a vertex and an original that it lies on.

        Returns their sorted keys, where the original has that point, and whether as a vertex.
        """
        keys, places, is_vertex = [], [], []
        for start in range(0, positions.shape[1], _VERTICES_AT_ONCE):
            some = positions[:, start : start + _VERTICES_AT_ONCE]
            vertex, original = self.around(some, reach)
            for search in (self.nearest_vertex, self.nearest_point):
                hits = search(some[:, vertex], original, reach)
                keys.append(self._key(start + vertex[hits.asked], original[hits.asked]))
                places.append(hits.position)
                is_vertex.append(np.full(len(hits.asked), search == self.nearest_vertex))
                vertex, original = np.delete(vertex, hits.asked), np.delete(original, hits.asked)
        order = np.argsort(np.hstack(keys))
        return np.hstack(keys)[order], np.hstack(places)[:, order], np.hstack(is_vertex)[order]

    def _key(self, vertex: np.ndarray, original: np.ndarray | int) -> np.ndarray:
        return vertex * len(self.named) + original

    def _holding_every_corner(
        self, triangles: np.ndarray, keys: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pairs of a triangle and an original, and (pairs, 3) the index of each corner's key."""
        first, end = (np.searchsorted(keys, self._key(triangles[:, 0] + i, 0)) for i in (0, 1))
        counts = end - first
        triangle = np.arange(len(triangles)).repeat(counts)
        of_first_corner = np.arange(len(triangle)) + (end - counts.cumsum()).repeat(counts)
        original = keys[of_first_corner] % len(self.named)
        wanted = self._key(triangles[triangle], original[:, None])
        hit = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        holds = (keys[hit] == wanted).all(axis=1)
        return triangle[holds], original[holds], hit[holds]

    def _cheapest(
        self, drawn: Named, groups: np.ndarray, original: np.ndarray, costs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best entry of each group and its original: NOWHERE if two unlike ones tie."""
        distinct, which = np.unique(original, return_inverse=True)
        costs = costs + np.array([drawn.unlikeness(self.named[i]) for i in distinct])[which]
        best = best_of_each(groups, costs)
        group = np.searchsorted(groups[best], groups)
        look = self._materials[original]
        if drawn.uv_sets:  # another mesh may have other UVs
            look = look + len(self.named) * self.mesh_numbers[original]
        rivals = (costs == costs[best][group]) & (look != look[best][group])
        chosen = original[best]
        chosen[group[rivals]] = NOWHERE
        return best, chosen


def lacking(originals: Iterable[Named], found: Iterable[Named]) -> tuple[list[Named], bool]:
    """The originals that nothing was found on, and whether a found one may be hiding any of them.

    Of those that lie on top of each other, one takes every piece. It stands for its duplicates.
    """
    materials = defaultdict(set)
    for each in found:
        materials[_place(each)].add(each.material)
    lacked = [each for each in originals if each.material not in materials.get(_place(each), ())]
    return lacked, any(_place(each) in materials for each in lacked)


def _place(named: Named) -> bytes:
    return np.array([*named.instance.centre, named.instance.area], np.float32).tobytes()
