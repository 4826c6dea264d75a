"""A surface of one file beside the surface of another from which it was made."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import cross, dot, normalize
from ...brdf.parameters import Parameters
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...probe.meaning.translate import plain_emission
from ..compare import blame
from ..compare.allowance import TANGENT_SLACK, forgiven
from ..match.nearest import Geometry

_ROUNDED_NORMALS = math.radians(2)
"""How far the 8 bits that optimisers give a mesh's normals may turn them, with room to spare."""


@dataclass(frozen=True, eq=False)
class Pair:
    instance: Instance
    material: Material
    original_material: Material
    source: tuple[Geometry, int] | None = None
    """The original's geometry and its index there. None if the instance is its own original."""

    @property
    def original(self) -> Instance:
        return self.source[0].instances[self.source[1]] if self.source else self.instance

    def counterparts(self, points: Points) -> Points:
        """The same places on the original."""
        if self.source is None or self._has_same_triangles:
            return Points(self.original, points.triangles, points.weights)
        geometry, index = self.source
        reach = max(3 * self.instance.gap, 1e-4 * self.original.area**0.5)
        facing = geometry.nearest_point(points.position, index, reach, points.face_normal)
        rest = np.delete(np.arange(len(points)), facing.asked)
        nearest = geometry.nearest_point(points.position[:, rest], index, 1e30)
        triangles, weights = np.zeros_like(points.triangles), np.full((3, len(points)), 1 / 3)
        for at, hits in ((facing.asked, facing), (rest[nearest.asked], nearest)):
            triangles[at], weights[:, at] = hits.triangle, hits.weights
        return Points(self.original, triangles, weights)

    @cached_property
    def _has_same_triangles(self) -> bool:
        both = self.instance, self.original
        if len(self.instance.primitive.triangles) != len(self.original.primitive.triangles):
            return False
        mine, theirs = (each.positions()[:, each.primitive.triangles] for each in both)
        return bool(np.abs(mine - theirs).max() <= 1e-6 * self.original.area**0.5)


class FileSides:
    """`wanted` is the original's material and `held` the other's, at points of the other."""

    def __init__(self, pair: Pair, points: Points) -> None:
        self.points, self.material = points, pair.material
        self.under = under = pair.counterparts(points)
        wanted = _on_shape(plain_emission(pair.original_material.at(under)), under, points)
        slack = {
            field: _twist(points, texture.tex_coord, under, original.tex_coord)
            * np.linalg.norm(cross(getattr(wanted, field), points.normal), axis=0)
            for field, texture in pair.material.textures.items()
            if PROPERTIES[field].is_normal
            and (original := pair.original_material.textures.get(field))
        }
        held = forgiven(pair.material.at(points), wanted, points, slack)
        self.wanted, self.held = wanted, blame.without_consequences(wanted, held)
        self.unpriced = [np.ones(len(points))] if wanted.unlit != held.unlit else []

    @cached_property
    def gaps(self) -> dict[str, np.ndarray]:
        return blame.gaps(self.wanted, self.held)


def _on_shape(p: Parameters, under: Points, points: Points) -> Parameters:
    """The original's relief on the other mesh's normals, as far as those were only rounded."""
    turn = points.normal - under.normal
    if not points.instance.gap:  # a simplified mesh has another shape
        turn = turn * (_ROUNDED_NORMALS / np.maximum(np.sqrt(dot(turn, turn)), _ROUNDED_NORMALS))
    return replace(
        p, normal=normalize(p.normal + turn), clearcoat_normal=normalize(p.clearcoat_normal + turn)
    )


def _twist(points: Points, uv_set: int, under: Points, their_set: int) -> np.ndarray:
    """The angle between the tangents that a viewer makes for each, as far as it is forgiven."""
    step = points.tangent_frame(uv_set)[0] - under.tangent_frame(their_set)[0]
    return np.minimum(np.sqrt(dot(step, step)), TANGENT_SLACK)
