"""Forgives what no file can help. Each allowance has a bound that no damage to a file widens."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, cross, dot, normalize
from ...brdf.parameters import DIRECTIONS, Parameters
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...gltf.textures import Lookup
from ...probe.closure import column
from ...probe.query import Sample
from ...probe.shader import TEST_NORMAL
from ...probe.translate import plain_emission

ROUNDING = math.radians(0.4)
"""How far 8 bits may turn a normal. They cannot even hold "straight up"."""

TANGENT_SLACK = math.radians(10)
"""How far the tangents that a viewer makes from triangles may be from those of Cycles."""


def closest_reading(material: Material, sample: Sample, wanted: Parameters) -> Parameters:
    """The material's parameters, each moved towards `wanted` as far as can be forgiven."""
    points = sample.points
    held = _either_reading(material, points, plain_emission(material.at(points)), wanted)
    twists = {
        field: _twist(sample, texture.tex_coord)
        for field, texture in material.textures.items()
        if PROPERTIES[field].is_normal
    }
    return forgiven(held, wanted, points, twists)


def forgiven(
    held: Parameters, wanted: Parameters, points: Points, twists: Mapping[str, Scalar] = {}
) -> Parameters:
    """`held` with its directions turned towards `wanted` by what rounding and tangents explain."""
    turned: dict[str, Any] = {}
    for field in ("normal", "clearcoat_normal"):
        direction, goal = getattr(held, field), getattr(wanted, field)
        if direction is not goal and direction is not points.normal:
            tilt = cross(goal, points.normal)
            twist = np.minimum(twists.get(field, 0.0), TANGENT_SLACK)
            turned[field] = _nudge(direction, goal, ROUNDING + twist * np.sqrt(dot(tilt, tilt)))
    if np.any(held.anisotropy):
        # A stretch has no front and back, and only its part across the shading normal counts.
        along, goal = held.anisotropy_direction, wanted.anisotropy_direction
        along = np.where(dot(along, goal) < 0, -along, along)
        along = normalize(along + wanted.normal * dot(wanted.normal, goal - along))
        turned["anisotropy_direction"] = _nudge(along, goal, TANGENT_SLACK)
    return plain_emission(replace(held, **turned))


def _either_reading(
    material: Material, points: Points, held: Parameters, wanted: Parameters
) -> Parameters:
    """Cycles and glTF read the same texels a little differently. Anything between is right."""
    fields = [f for f in material.textures if PROPERTIES[f].is_color or PROPERTIES[f].is_normal]
    if not fields:
        return held
    if held.unlit:  # its base colour stands for what Blender emits
        wanted = replace(wanted, base_color=wanted.emissive_color)
    other = plain_emission(material.at(points, Lookup(as_cycles=True)))
    values: dict[str, Any] = {}
    for field in fields:
        ends = getattr(held, field), getattr(other, field)
        value = np.clip(getattr(wanted, field), np.minimum(*ends), np.maximum(*ends))
        values[field] = normalize(value) if field in DIRECTIONS else value
    return replace(held, **values)


def _twist(sample: Sample, uv_set: int) -> Scalar:
    """The angle by which Cycles and a viewer may disagree on a normal map's tangents.

    A viewer makes them from one primitive's triangles, and Cycles from a whole mesh's faces.
    They part ways at seams and on coarse meshes, which no material can help.
    """
    if sample.shader.test_normal is None:
        return 0.0
    step = sample.tapped[sample.shader.test_normal]
    step = step - sample.points.mapped_normal(column(TEST_NORMAL), uv_set)
    return 2 * np.sqrt(dot(step, step)) / math.hypot(*TEST_NORMAL[:2])  # other texels go further


def _nudge(direction: Vector, goal: Vector, angle: Scalar) -> Vector:
    step = goal - direction
    length = np.sqrt(dot(step, step))
    nudged = normalize(direction + step * (angle / np.maximum(length, angle)))
    return np.where(length <= angle, goal, nudged)
