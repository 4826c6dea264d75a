"""Forgives what no texture can help: the blur of a texel, and the rounding of a normal."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, normalize
from ...brdf.parameters import DIRECTIONS, Parameters, take
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...gltf.textures import Lookup
from ...probe.closure import column
from ...probe.query import Sample
from ...probe.shader import TEST_NORMAL
from ...probe.translate import plain_emission

TEXELS_ACROSS = 256
"""Blur is forgiven over 1.5 texels, but over no more than this fraction of the surface's width."""

LOSSY_CODES = 8
"""The error, in 8-bit codes, that whoever chooses JPEG or WebP has accepted."""

ROUNDING = math.radians(1)
"""How far 8 bits and their filtering may turn a direction."""

ANISOTROPY_SLACK = math.radians(10)
"""How far the tangents that a viewer makes may be from those of Cycles."""

CREASE, CREASE_SHARE = math.radians(10), 0.02
"""How steep a crease is, and the most of a surface that forgiven ones may cover."""

_SIGNS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
_SHIFTS = (
    *((1.5, 0.0), (-1.5, 0.0), (0.0, 1.5), (0.0, -1.5)),
    *((step * x, step * y) for step in (0.5, 1.25) for x, y in _SIGNS),
)
_SAME = 1e-4


class Textured(Protocol):
    """A glTF material, or a forecast of one."""

    textures: dict[str, Any]

    def at(self, points: Points, lookup: Lookup = ...) -> Parameters: ...


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """At each point, the largest difference between two values' components; 0 if it is rounding."""
    gap = np.atleast_2d(np.abs(first - second)).max(axis=0)
    return gap * (gap > _SAME)


def closest_reading(material: Textured, sample: Sample, wanted: Parameters) -> Parameters:
    """The material's parameters, each moved towards `wanted` as far as can be forgiven."""
    points = sample.points
    held = _comparable(material.at(points), wanted)
    if held.unlit:  # its base colour stands for what Blender emits
        wanted = replace(wanted, base_color=wanted.emissive_color)
    held = _unrounded(material, held, wanted)
    gaps = {f: distance(getattr(held, f), getattr(wanted, f)) for f in material.textures}
    if gaps := {field: gap for field, gap in gaps.items() if gap.any()}:
        differing = np.flatnonzero(sum(gaps.values(), np.zeros(len(points))))
        held = _without_blur(material, points, wanted, held, list(gaps), differing)
        held = _unrounded(material, held, wanted)
    turned: dict[str, Any] = {}
    for field in ("normal", "clearcoat_normal"):
        direction, goal = getattr(held, field), getattr(wanted, field)
        if direction is not goal:
            slack = ROUNDING + sample.shader.normal_mismatch(sample.tapped, points.normal)
            if field in material.textures:
                slack = slack + _frame_mismatch(sample, material.textures[field].tex_coord)
            turned[field] = _nudge(direction, goal, slack)
            if field in material.textures and sample.shader.has_bump:
                turned[field] = _without_creases(
                    turned[field], goal, sample, material.textures[field]
                )
    if np.any(held.anisotropy):
        # Only the part that lies across the shading normal has any effect.
        along, goal = held.anisotropy_direction, wanted.anisotropy_direction
        along = normalize(along + wanted.normal * dot(wanted.normal, goal - along))
        turned["anisotropy_direction"] = _nudge(along, goal, ANISOTROPY_SLACK)
    return replace(held, **turned)


def _unrounded(material: Textured, held: Parameters, wanted: Parameters) -> Parameters:
    """The wanted values wherever the held ones are within their texture's precision of them."""
    values: dict[str, Any] = {}
    for field, texture in material.textures.items():
        theirs, mine = getattr(held, field), getattr(wanted, field)
        if PROPERTIES[field].is_color:  # the root is near enough to sRGB
            gap = distance(np.sqrt(np.abs(theirs)), np.sqrt(mine))
        else:
            gap = distance(theirs, mine) / (2 if field in DIRECTIONS else 1)
        if gap.any():
            values[field] = np.where(
                255 * gap < (LOSSY_CODES if texture.is_lossy else 1), mine, theirs
            )
    return replace(held, **values)


def _comparable(p: Parameters, wanted: Parameters) -> Parameters:
    """Of the ways to write one material, the one nearest to how `wanted` is written."""
    if np.any(p.anisotropy):  # a stretch has no front and back
        along = p.anisotropy_direction
        along = np.where(dot(along, wanted.anisotropy_direction) < 0, -along, along)
        p = replace(p, anisotropy_direction=along)
    return plain_emission(p)


def _without_blur(
    material: Textured,
    points: Points,
    wanted: Parameters,
    held: Parameters,
    fields: list[str],
    differing: np.ndarray,
) -> Parameters:
    some = points.take(differing)
    reach = max(_uv_width(points, material.textures[f].tex_coord) for f in fields) / TEXELS_ACROSS
    if any(material.textures[field].is_lossy for field in fields):
        reach *= 4  # these formats keep colour at half the resolution, and smear it
    # Cycles and glTF read the same texture and settings a little differently. That is model gap,
    # so anything between the two readings is right.
    lookups = [Lookup(as_cycles=True), *(Lookup(s, reach + 1e-6) for s in _SHIFTS)]
    goals = wanted.take(differing)
    readings = [_comparable(material.at(some, lookup), goals) for lookup in lookups]

    values: dict[str, Any] = {}
    for field in fields:
        goal, exact = getattr(goals, field), take(getattr(held, field), differing)
        nearby = np.broadcast_arrays(exact, *(getattr(reading, field) for reading in readings))
        filtered = np.clip(goal, np.minimum(*nearby[:2]), np.maximum(*nearby[:2]))
        low, high = np.min(nearby, axis=0), np.max(nearby, axis=0)
        blurred = np.clip(goal, low, high)
        # Blur errs to both sides. On a noisy texture a tint would hide in the same range.
        bias = np.abs((blurred - filtered).sum(axis=-1))
        is_blur = np.all(bias < 0.02 * len(points) + 0.12 * (high - low).sum(axis=-1))
        value = np.array(np.broadcast_to(getattr(held, field), (*exact.shape[:-1], len(points))))
        value[..., differing] = blurred if is_blur else filtered
        values[field] = normalize(value) if field in DIRECTIONS else value
    return replace(held, **values)


def _uv_width(points: Points, uv_set: int) -> float:
    """The side of a square with the area that the whole primitive covers in a UV set."""
    primitive, name = points.instance.primitive, f"TEXCOORD_{uv_set}"
    if not primitive.has(name):
        return 0.0
    a, b, c = (primitive.attribute(name)[:, corner] for corner in primitive.triangles.T)
    (x1, y1), (x2, y2) = b - a, c - a
    return math.sqrt(np.abs(x1 * y2 - x2 * y1).sum() / 2)


def _frame_mismatch(sample: Sample, uv_set: int) -> Scalar:
    """How differently Cycles and a viewer read one and the same texel of a normal map.

    A viewer makes tangents from one primitive's triangles, and Cycles from a whole mesh's faces.
    They part ways at seams and on coarse meshes, which no material can help.
    """
    if sample.shader.test_normal is None:
        return 0.0
    step = sample.tapped[sample.shader.test_normal]
    step = step - sample.points.mapped_normal(column(TEST_NORMAL), uv_set)
    angle = np.sqrt(dot(step, step))
    is_another_uv_map = np.median(angle) > math.radians(15)
    return 0.0 if is_another_uv_map else 2 * angle  # other texels can be off by more


def _without_creases(normal: Vector, goal: Vector, sample: Sample, texture: Any) -> Vector:
    """A step in a bump map is a line of steep normals, which can be thinner than any texel.

    Such lines are forgiven in a large normal map that holds the rest of the bump. The exporter
    makes none, so unless a Normal Map node could be its source, the map is a bake.
    """
    points = sample.points
    is_large = max(texture.size) * _uv_width(points, texture.tex_coord) > TEXELS_ACROSS
    if not is_large or sample.shader.uses("NormalMap"):
        return normal
    is_crease = (distance(normal, goal) > 0) & (dot(goal, points.normal) < math.cos(CREASE))
    is_bake = is_crease.mean() < CREASE_SHARE
    return np.where(is_crease, goal, normal) if is_bake else normal


def _nudge(direction: Vector, goal: Vector, angle: Scalar) -> Vector:
    step = goal - direction
    length = np.sqrt(dot(step, step))
    nudged = normalize(direction + step * (angle / np.maximum(length, angle)))
    return np.where(length <= angle, goal, nudged)
