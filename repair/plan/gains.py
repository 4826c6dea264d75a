"""The factors that bring one shared texture nearest to each part of a material."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf.encoding import texel_values
from ...probe.query import Sample
from ..textures.packing import channel_count
from .maps import Map
from .parts import Part, Values
from .problem import Problem

Gains = Mapping[Part, Values]

_SLOPE_STEPS = 4
"""To a doubling. Each step that some object takes is one more material."""


def ones(fields: tuple[str, ...]) -> dict[str, np.ndarray]:
    return {field: np.ones(channel_count(field)) for field in fields}


def scaled(plain: Map, gains: Gains) -> Map:
    scales = {
        part: {field: scale * gains[part][field] for field, scale in own.items()}
        for part, own in plain.scales.items()
    }
    return replace(plain, scales=scales)


def held_and_wanted(
    problem: Problem, plain: Map, part: Part, sample: Sample, field: str
) -> tuple[np.ndarray, np.ndarray]:
    """(channels, N) of one field by the map and by Cycles, as the part's brightest copy has it."""
    held = np.atleast_2d(getattr(plain.at(part, sample.points), field))
    wanted = part.values(problem.required, sample, [field], sample.points, 0)
    return np.broadcast_to(held / part.dimming(field, sample.points), wanted.shape), wanted


def tints(problem: Problem, plain: Map) -> Iterator[Gains]:
    """One for all parts, which keeps the material one, and then each part's own."""
    sums = {
        part: {
            field: np.sum(held_and_wanted(problem, plain, part, part.survey, field), axis=2)
            for field in plain.fields
            if field not in DIRECTIONS
        }
        for part in problem.parts
    }

    def gains(own: Values) -> Values:
        ratios = {field: wanted / held.clip(1e-12) for field, (held, wanted) in own.items()}
        return ones(plain.fields) | {
            f: np.where(abs(r - 1) < 0.01, 1, r) for f, r in ratios.items()
        }

    first = sums[problem.parts[0]]
    yield dict.fromkeys(sums, gains({f: np.sum([s[f] for s in sums.values()], 0) for f in first}))
    if first and len(sums) > 1:
        yield {part: gains(own) for part, own in sums.items()}


def slopes(problem: Problem, plain: Map) -> Gains:
    """The scales of a normal map. A bump is steeper on an object that has its tile smaller."""
    assert plain.layout
    (field,), uv_set, gains = plain.fields, plain.layout.tex_coord, {}
    for part in problem.parts:
        points = plain.layout.place(part, part.survey.points)
        wanted = part.values(problem.required, part.survey, [field], points, uv_set)
        held = texel_values(plain.at(part, part.survey.points), field, points, uv_set)
        steps = np.trunc(np.log2(mean_slope(wanted) / mean_slope(held)) * _SLOPE_STEPS)
        gains[part] = {field: np.full(3, 2 ** (steps / _SLOPE_STEPS))}
    return gains


def mean_slope(texels: np.ndarray) -> float:
    x, y, z = texels - 0.5
    return max(np.hypot(x, y).mean() / z.mean(), 1e-6)
