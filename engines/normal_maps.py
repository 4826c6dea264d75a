"""Departures in normal mapping that several engines share."""

from dataclasses import replace

import numpy as np

from ..brdf.algebra import Vector, dot, mix, normalize
from ..brdf.parameters import Parameters
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
from .loader import Caveat, Misreads

_CLOSED = 1e-3
"""A surface whose area vectors sum to less than this share of its area has no rim."""


def tangent_space(normal: Vector, points: Points, uv_set: int) -> tuple[Vector, list[Vector]]:
    """A mapped normal's coordinates, and the axes that they go by."""
    axes = [*points.tangent_frame(uv_set), points.normal]
    return np.stack([dot(axis, normal) for axis in axes]), axes


def from_tangent_space(coordinates: Vector, axes: list[Vector]) -> Vector:
    return normalize(sum(axis * along for axis, along in zip(axes, coordinates, strict=True)))


def blends_normal_scale(engine: str) -> Misreads:
    """The scale s gives (s·x, s·y, 1 + s·(z - 1)), where the specification leaves z alone."""

    def scale(material: Material) -> float:
        return (
            material.json["normalTexture"].get("scale", 1) if "normal" in material.textures else 1
        )

    def change(p: Parameters, material: Material, points: Points) -> Parameters:
        (x, y, z), axes = tangent_space(p.normal, points, material.textures["normal"].tex_coord)
        s = scale(material)
        x, y, z = normalize(np.stack([x / s, y / s, z]))
        return replace(p, normal=from_tangent_space((s * x, s * y, mix(1.0, z, s)), axes))

    return Misreads(
        f"{engine} steepens a normal map too much when its strength is above 1",
        ("normal",),
        lambda material, _: scale(material) not in (0, 1),
        change,
    )


def reverses_bumps_behind(engine: str) -> Caveat:
    def applies(material: Material, primitive: Primitive) -> bool:
        if not (material.double_sided and "normal" in material.textures):
            return False
        vectors = primitive.area_vectors
        rim = np.linalg.norm(vectors.sum(axis=1))
        return bool(rim > _CLOSED * np.sqrt(dot(vectors, vectors)).sum())

    return Caveat(f"{engine} turns bumps into dents on the back of a face", ("normal",), applies)
