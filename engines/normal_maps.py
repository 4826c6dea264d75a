"""Departures in normal mapping that several engines share."""

from dataclasses import replace

import numpy as np

from ..brdf.algebra import Vector, cross, dot, mix, normalize
from ..brdf.parameters import Parameters
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
from ..gltf.textures import Texture
from . import TANGENTS_ADVICE
from .loader import Caveat, Misreads

_CLOSED = 1e-3
"""A surface whose area vectors sum to less than this share of its area has no rim."""


def tangent_space(normal: Vector, points: Points, uv_set: int) -> tuple[Vector, list[Vector]]:
    """A mapped normal's coordinates, and the axes that they go by."""
    axes = [*points.tangent_frame(uv_set), points.normal]
    return np.stack([dot(axis, normal) for axis in axes]), axes


def from_tangent_space(coordinates: Vector, axes: list[Vector]) -> Vector:
    return normalize(sum(axis * along for axis, along in zip(axes, coordinates, strict=True)))


def _blend_scale(p: Parameters, material: Material, points: Points) -> Parameters:
    """The scale s gives (s·x, s·y, 1 + s·(z - 1)), where the specification leaves z alone."""
    (x, y, z), axes = tangent_space(p.normal, points, material.textures["normal"].tex_coord)
    s = np.array(material.factor("normal"), np.float32)
    x, y, z = normalize(np.stack([x / s, y / s, z]))
    return replace(p, normal=from_tangent_space((s * x, s * y, mix(1.0, z, s)), axes))


BLENDS_NORMAL_SCALE = Misreads(
    "{engine} steepens a normal map too much when its strength is above 1",
    ("normal",),
    lambda material, _: "normal" in material.textures and material.factor("normal") not in (0, 1),
    _blend_scale,
)


def screen_axes(points: Points, texture: Texture) -> list[Vector]:
    """A frame from the gradients of a map's own coordinates (Schüler 2013).

    Unlike MikkTSpace's, it turns with the map's transform, and its two axes share one scale.
    """
    primitive, name = points.instance.primitive, f"TEXCOORD_{texture.tex_coord}"
    if not primitive.has(name):
        return [0 * points.normal, 0 * points.normal, points.normal]
    first, second, third = primitive.triangles[points.triangles].T

    def edges(attribute: str, matrix: np.ndarray) -> list[np.ndarray]:
        values = primitive.attribute(attribute)
        return [matrix @ (values[:, corner] - values[:, first]) for corner in (second, third)]

    along = edges("POSITION", points.instance.matrix[:3, :3] * points.instance.handedness)
    steps = edges(name, texture.transform.linear)
    duals = cross(along[1], points.normal), cross(points.normal, along[0])
    right, down = (duals[0] * steps[0][axis] + duals[1] * steps[1][axis] for axis in (0, 1))
    longest = np.sqrt(np.maximum(np.maximum(dot(right, right), dot(down, down)), 1e-60))
    return [*(np.float32(axis / longest) for axis in (right, -down)), points.normal]


def reframed(direction: Vector, points: Points, texture: Texture, framing: Texture) -> Vector:
    """A direction that `texture` gave, in the screen-space frame of `framing`."""
    coordinates, _ = tangent_space(direction, points, texture.tex_coord)
    return from_tangent_space(coordinates, screen_axes(points, framing))


def guesses_tangents(*, coat_has_own_frame: bool = True) -> Misreads:
    fields = "normal", "clearcoat_normal"

    def applies(material: Material, primitive: Primitive) -> bool:
        return not primitive.has("TANGENT") and not material.textures.keys().isdisjoint(fields)

    def change(p: Parameters, material: Material, points: Points) -> Parameters:
        maps = material.textures
        if base := maps.get("normal"):
            p = replace(p, normal=reframed(p.normal, points, base, base))
            if p.anisotropy.any():
                direction = reframed(p.anisotropy_direction, points, base, base)
                p = replace(p, anisotropy_direction=direction)
        if coat := maps.get("clearcoat_normal"):
            framing = coat if coat_has_own_frame else base or coat
            p = replace(p, clearcoat_normal=reframed(p.clearcoat_normal, points, coat, framing))
        return p

    return Misreads(
        "the file has no tangents, and {engine} then bends a normal map wherever it is stretched, "
        "turned or mirrored",
        fields,
        applies,
        change,
        advice=TANGENTS_ADVICE,
    )


def _shows_bumps_behind(material: Material, primitive: Primitive) -> bool:
    if not (material.double_sided and "normal" in material.textures):
        return False
    vectors = primitive.area_vectors
    rim = np.linalg.norm(vectors.sum(axis=1))
    return bool(rim > _CLOSED * np.sqrt(dot(vectors, vectors)).sum())


REVERSES_BUMPS_BEHIND = Caveat(
    "{engine} turns bumps into dents on the back of a face", ("normal",), _shows_bumps_behind
)
