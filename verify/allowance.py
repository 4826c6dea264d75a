"""Forgives what no texture can help: the blur of a texel, and the rounding of a normal."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..brdf.algebra import Vector, dot, normalize
from ..brdf.parameters import DIRECTIONS, Parameters, take
from ..gltf.surface import Points
from ..gltf.textures import Lookup
from ..probe.translate import plain_emission

TEXELS_ACROSS = 256
"""Blur is forgiven over 1.5 texels, but over no more than this fraction of the surface's width."""

NORMAL_DEGREES = 1.0
"""8-bit rounding, and tangents made from triangles instead of quads, turn a normal this far."""

_SIGNS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
_SHIFTS = (
    *((1.5, 0.0), (-1.5, 0.0), (0.0, 1.5), (0.0, -1.5)),
    *((step * x, step * y) for step in (0.5, 1.25) for x, y in _SIGNS),
)
_SAME = 1e-4
_BIAS = 0.02


class Textured(Protocol):
    """A glTF material, or a forecast of one."""

    textures: dict[str, Any]

    def at(self, points: Points, lookup: Lookup = ...) -> Parameters: ...


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """At each point, the largest difference between two values' components; 0 if it is rounding."""
    gap = np.atleast_2d(np.abs(first - second)).max(axis=0)
    return gap * (gap > _SAME)


def closest_reading(material: Textured, points: Points, wanted: Parameters) -> Parameters:
    """The material's parameters, each moved towards `wanted` as far as can be forgiven."""
    held = plain_emission(material.at(points))
    gaps = {f: distance(getattr(held, f), getattr(wanted, f)) for f in material.textures}
    if gaps := {field: gap for field, gap in gaps.items() if gap.any()}:
        differing = np.flatnonzero(sum(gaps.values(), np.zeros(len(points))))
        held = _without_blur(material, points, wanted, held, list(gaps), differing)
    turned: dict[str, Any] = {f: _turn(getattr(held, f), getattr(wanted, f)) for f in DIRECTIONS}
    return replace(held, **turned)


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
    readings = [plain_emission(material.at(some, lookup)) for lookup in lookups]

    values: dict[str, Any] = {}
    for field in fields:
        goal, exact = take(getattr(wanted, field), differing), take(getattr(held, field), differing)
        nearby = np.broadcast_arrays(exact, *(getattr(reading, field) for reading in readings))
        filtered = np.clip(goal, np.minimum(*nearby[:2]), np.maximum(*nearby[:2]))
        blurred = np.clip(goal, np.min(nearby, axis=0), np.max(nearby, axis=0))
        # Blur errs to both sides. On a noisy texture a tint would hide in the same range.
        moved = (blurred - filtered) / len(points)
        bias = np.abs(moved.sum(axis=-1))
        is_blur = np.all((bias < _BIAS) | (bias < 0.6 * np.abs(moved).sum(axis=-1)))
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


def _turn(direction: Vector, goal: Vector) -> Vector:
    if direction is goal:
        return goal
    step = goal - direction
    length, allowed = np.sqrt(dot(step, step)), math.radians(NORMAL_DEGREES)
    turned = normalize(direction + step * (allowed / np.maximum(length, allowed)))
    return np.where(length <= allowed, goal, turned)
