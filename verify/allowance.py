"""Forgives what no texture can help: the blur of a texel, and the rounding of a normal."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..brdf.algebra import Scalar, Vector, cross, dot, normalize
from ..brdf.parameters import DIRECTIONS, Parameters, take
from ..gltf.surface import Points
from ..gltf.textures import Lookup
from ..probe.surface import Sample
from ..probe.translate import plain_emission

TEXELS_ACROSS = 256
"""Blur is forgiven over 1.5 texels, but over no more than this fraction of the surface's width."""

ROUNDING = math.radians(1)
"""How far 8 bits and their filtering may turn a direction."""

TANGENT_TWIST = math.radians(20)
"""A viewer makes tangents from one primitive's triangles, and Cycles from a whole mesh's faces. On
coarse meshes the two differ by this much, which no material can help."""

SHARP_BEND = math.radians(8)
"""Where smooth shading bends the normal further from its face, tangents are as much less sure."""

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
    bend = np.arccos(dot(points.normal, points.face_normal).clip(-1, 1))
    slack = ROUNDING + np.maximum(bend - SHARP_BEND, 0)
    slack += sample.shader.normal_mismatch(sample.tapped, points.normal)
    held = _comparable(material.at(points), wanted)
    gaps = {f: distance(getattr(held, f), getattr(wanted, f)) for f in material.textures}
    if gaps := {field: gap for field, gap in gaps.items() if gap.any()}:
        differing = np.flatnonzero(sum(gaps.values(), np.zeros(len(points))))
        held = _without_blur(material, points, wanted, held, list(gaps), differing)
    turned: dict[str, Any] = {}
    for field in DIRECTIONS:
        direction, goal = getattr(held, field), getattr(wanted, field)
        if direction is not goal and (field != "anisotropy_direction" or np.any(held.anisotropy)):
            turned[field] = _nudge(_twist(direction, goal, points.normal), goal, slack)
    return replace(held, **turned)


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
    # Cycles filters an sRGB image before decoding it and glTF after. Filtering is the viewer's
    # choice, so anything between the two is the same texture.
    lookups = [Lookup(decode_after_filter=True), *(Lookup(s, reach + 1e-6) for s in _SHIFTS)]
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


def _twist(direction: Vector, goal: Vector, axis: Vector) -> Vector:
    """Turns `direction` about `axis` towards `goal`."""
    height = axis * dot(direction, axis)
    flat, across = direction - height, cross(axis, direction)
    angle = np.arctan2(dot(goal, across), dot(goal, flat)).clip(-TANGENT_TWIST, TANGENT_TWIST)
    return height + flat * np.cos(angle) + across * np.sin(angle)


def _nudge(direction: Vector, goal: Vector, angle: Scalar) -> Vector:
    step = goal - direction
    length = np.sqrt(dot(step, step))
    nudged = normalize(direction + step * (angle / np.maximum(length, angle)))
    return np.where(length <= angle, goal, nudged)
