"""Measures a surface of one file against the surface of another from which it was made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...brdf.algebra import cross, dot, mix, normalize
from ...brdf.parameters import Parameters
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from ...probe.meaning.translate import plain_emission
from ..compare import blame
from ..compare.allowance import TANGENT_SLACK, forgiven
from ..compare.paired import PairedSamples
from ..match.nearest import Geometry
from .proof import is_same_in_both
from .rounds import Steps, run_together
from .scale import Scale
from .survey import SAMPLE_POINTS, STRIDE, Outcome, Survey, finish

_ROUNDED_NORMALS = math.radians(2)
"""How far the 8 bits that optimisers give a mesh's normals may turn them, with room to spare."""


@dataclass(frozen=True, eq=False)
class Pair:
    instance: Instance
    material: Material
    original_material: Material
    source: tuple[Geometry, int] | None = None
    """The original's geometry and its index there. None if the instance is its own original."""
    whole: Sequence[Instance] = ()
    """All the primitives of the original's object."""

    @property
    def original(self) -> Instance:
        return self.source[0].instances[self.source[1]] if self.source else self.instance

    def counterparts(self, points: Points) -> Points:
        """The same places on the original."""
        if self.source is None or self.has_same_triangles:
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
    def has_same_triangles(self) -> bool:
        both = self.instance, self.original
        if len(self.instance.primitive.triangles) != len(self.original.primitive.triangles):
            return False
        mine, theirs = (each.positions()[:, each.primitive.triangles] for each in both)
        return bool(np.abs(mine - theirs).max() <= 1e-6 * self.original.area**0.5)


def measure_pairs(
    pairs: Sequence[Pair], tolerance: float, detail: float | None = None
) -> dict[Pair, tuple[Survey, Outcome]]:
    """The surfaces of one material. It stops when one of them is known to lose over `tolerance`."""
    surveys = [_survey(pair, detail) for pair in pairs]
    glances = run_together([survey.glance() for survey in surveys], None)
    outcomes = finish(dict(zip(surveys, glances, strict=True)), lambda _: None, tolerance)
    return {pair: (s, outcomes[s]) for pair, s in zip(pairs, surveys, strict=True)}


def _survey(pair: Pair, detail: float | None) -> Survey:
    def read(points: Points, run: int) -> Steps[PairedSamples | None]:
        yield from ()  # it has nothing to ask Cycles
        return paired_samples(pair, points) if len(points) else None

    points = scatter(pair.instance, SAMPLE_POINTS)
    even = np.arange(0, len(points), STRIDE)
    paired = replace(paired_samples(pair, points.take(even)), indices=even)
    scale = Scale.of_object(pair.whole or [pair.original], detail)
    return Survey(paired, points, read, scale, partial(_is_proven, pair))


def _is_proven(pair: Pair) -> bool:
    both, meshes = (pair.material, pair.original_material), (pair.instance, pair.original)
    if not any(m.textures for m in both) and not any(m.primitive.has("COLOR_0") for m in meshes):
        return True
    primitives = pair.instance.primitive, pair.original.primitive
    return (
        pair.source is not None and pair.has_same_triangles and is_same_in_both(*both, primitives)
    )


def paired_samples(pair: Pair, points: Points) -> PairedSamples:
    """At points of the file that was made from the original."""
    under = pair.counterparts(points)
    wanted = _on_shape(plain_emission(pair.original_material.at(under)), under, points)
    slack = {
        field: _twist(points, texture.tex_coord, under, original.tex_coord)
        * np.linalg.norm(cross(getattr(wanted, field), points.normal), axis=0)
        for field, texture in pair.material.textures.items()
        if PROPERTIES[field].is_normal and (original := pair.original_material.textures.get(field))
    }
    held = blame.without_consequences(
        wanted, forgiven(pair.material.at(points), wanted, points, slack)
    )
    wanted, held = _tinted(wanted, pair.original), _tinted(held, pair.instance)
    return PairedSamples(points, pair.material, wanted, held, np.arange(len(points)))


def _tinted(p: Parameters, instance: Instance) -> Parameters:
    """With the tint of its volume in its base colour. Thickness is in the mesh's own units."""
    if not (np.any(p.thickness) and np.any(p.transmission)):
        return p
    depth = p.thickness * np.abs(np.linalg.det(instance.matrix[:3, :3])) ** (1 / 3)
    tint = np.maximum(p.attenuation_color, 0) ** (depth / np.maximum(p.attenuation_distance, 1e-9))
    return replace(p, base_color=p.base_color * mix(1.0, tint, p.transmission * (1 - p.metallic)))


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
