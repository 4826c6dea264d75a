"""Forgives what no file can help. Each allowance has a bound that no damage to a file widens."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, cross, dot, normalize
from ...brdf.parameters import DIRECTIONS, Parameters
from ...engines.cutouts import needs_mask
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...probe.material.closure import column
from ...probe.material.leaves import TEST_NORMAL
from ...probe.meaning.translate import plain_emission
from ...probe.query import Sample

ROUNDING = math.radians(0.4)
"""How far 8 bits may turn a normal. They cannot even hold "straight up"."""

CUTOFF_SLACK = 1.5 / 255

TANGENT_SLACK = math.radians(10)
"""How far the tangents that a viewer makes from triangles may be from those of Cycles."""

NORMAL_SLACK = math.radians(15)
"""How far Cycles' own vertex normals may be from the file's, as they are under uneven scale."""


def closest_reading(material: Material, sample: Sample, wanted: Parameters) -> Parameters:
    """The material's parameters, each moved towards `wanted` as far as can be forgiven."""
    points = sample.points
    held = _either_reading(material, points, plain_emission(material.at(points)), wanted)
    if material.alpha_mode == "MASK":
        held = replace(held, alpha=_cut_alpha(material, points, held.alpha, wanted.alpha))
    slack = {
        field: _frame_error(sample, texture.tex_coord, getattr(wanted, field))
        for field, texture in material.textures.items()
        if PROPERTIES[field].is_normal
    }
    return forgiven(held, wanted, points, slack)


def forgiven(
    held: Parameters, wanted: Parameters, points: Points, slack: Mapping[str, Scalar] = {}
) -> Parameters:
    """`held` with its directions turned towards `wanted`, by rounding and any further `slack`."""
    turned: dict[str, Any] = {}
    for field in ("normal", "clearcoat_normal"):
        direction, goal = getattr(held, field), getattr(wanted, field)
        if direction is not goal and direction is not points.normal:
            turned[field] = nudged(direction, goal, ROUNDING + slack.get(field, 0.0))
    if np.any(held.anisotropy):
        # A stretch has no front and back, and only its part across the shading normal counts.
        along, goal = held.anisotropy_direction, wanted.anisotropy_direction
        along = np.where(dot(along, goal) < 0, -along, along)
        along = normalize(along + wanted.normal * dot(wanted.normal, goal - along))
        turned["anisotropy_direction"] = nudged(along, goal, TANGENT_SLACK)
    return plain_emission(replace(held, **turned))


def _cut_alpha(material: Material, points: Points, held: Scalar, wanted: Scalar) -> Scalar:
    if "alpha" in material.driven and "alpha" in material.textures:
        # 8 bits cannot tell just when a moving cutoff passes a place
        is_passing = (
            np.abs(material.blended().at(points).alpha - material.alpha_cutoff) < CUTOFF_SLACK
        )
        return np.where(is_passing, wanted, held)
    if needs_mask(material, points.instance.primitive):
        # Its soft edge has to harden. What the texture holds there must still be right.
        ends = held, material.blended().at(points).alpha
        return np.clip(wanted, np.minimum(*ends), np.maximum(*ends))
    return held


def _either_reading(
    material: Material, points: Points, held: Parameters, wanted: Parameters
) -> Parameters:
    """Cycles and glTF read the same texels a little differently. Anything between is right."""
    fields = [f for f in material.textures if PROPERTIES[f].is_color or PROPERTIES[f].is_normal]
    if not fields:
        return held
    if held.unlit:  # its base colour stands for what Blender emits
        wanted = replace(wanted, base_color=wanted.emissive_color)
    other = plain_emission(material.at(points, as_cycles=True))
    values: dict[str, Any] = {}
    for field in fields:
        ends = getattr(held, field), getattr(other, field)
        value = np.clip(getattr(wanted, field), np.minimum(*ends), np.maximum(*ends))
        values[field] = normalize(value) if field in DIRECTIONS else value
    return replace(held, **values)


def _frame_error(sample: Sample, uv_set: int, normal: Vector) -> Scalar:
    """How far apart Cycles and a viewer may turn one and the same texel of a normal map.

    A viewer makes tangents from one primitive's triangles, and Cycles from a whole mesh's faces.
    From the same UVs they can part ways wholly at poles and on curves, which no file can help.
    """
    shader, points = sample.shader, sample.points
    if shader.test_normal is None or shader.test_uvs is None:
        return 0.0
    step = sample.tapped[shader.test_normal] - points.derived_normal(column(TEST_NORMAL), uv_set)
    twist = 2 * np.sqrt(dot(step, step)) / math.hypot(*TEST_NORMAL[:2])  # other texels go further
    tilt = cross(normal, points.normal)
    error = np.minimum(twist, TANGENT_SLACK) * np.sqrt(dot(tilt, tilt))
    error += np.minimum(shader.normal_mismatch(sample.tapped, points.normal), NORMAL_SLACK)
    (u, v, _), (file_u, file_v) = sample.tapped[shader.test_uvs], points.uv(uv_set)
    if twist.max() > TANGENT_SLACK and _is_rescaled(u, file_u) and _is_rescaled(-v, file_v):
        error[twist > TANGENT_SLACK] = math.pi
    return error


def _is_rescaled(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether only a shift and a positive factor, as an optimiser applies, lie between the two."""
    first, second = ((v - v.mean()) / max(v.std(), 1e-9) for v in (first, second))
    return bool(np.quantile(np.abs(first - second), 0.99) < 0.01)


def nudged(direction: Vector, goal: Vector, angle: Scalar) -> Vector:
    """`direction` turned towards `goal` by at most `angle`, which is above 0."""
    step = goal - direction
    length = np.sqrt(dot(step, step))
    turned = normalize(direction + step * (angle / np.maximum(length, angle)))
    return np.where(length <= angle, goal, turned)
