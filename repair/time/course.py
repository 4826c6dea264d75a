"""What a material does over time, probed at the frames that tell most."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...brdf.parameters import DIRECTIONS, Parameters
from ...engines.loader import specified
from ...gltf.properties import PROPERTIES
from ...gltf.surface import scatter
from ...probe.material.tree import Input
from ...probe.query import Sample
from ...verify.compare import blame
from ...verify.measure import frames
from ...verify.measure.scene import Measured
from ..plan.inputs import feeding, lookups
from ..plan.parts import query_of
from ..plan.requirements import Requirements
from ..tasks import Task
from .curves import between

_POINTS, _LEAST_POINTS = 4096, 64
"""On all of a material's surfaces together, and on each."""
_FIRST_FRAMES, _MOST_FRAMES, _AT_ONCE = 17, 64, 8
_STEP = 0.03
"""Frames are added between two whose values differ by more than this."""
_STILL, _UNSEEN = 2e-3, 0.01


@dataclass(frozen=True, eq=False)
class Moment:
    """One surface at one frame."""

    sample: Sample
    values: Parameters

    @property
    def is_seen(self) -> bool:
        return bool(self.values.alpha.max() > _UNSEEN)

    def strength(self, field: str) -> np.ndarray:
        """The mean of each channel. For a direction, how far it leans."""
        value = getattr(self.values, field)
        value = value - self.sample.points.normal if field in DIRECTIONS else value
        return np.abs(np.atleast_2d(value)).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Course:
    signals: np.ndarray
    """(K, frames): all that it depends on."""
    known: list[int]
    """The frames that were probed, counted from the first, in order."""
    moments: Mapping[Measured, Sequence[Moment]]
    """At each of those."""

    @cached_property
    def changing(self) -> frozenset[str]:
        return frozenset(
            field
            for moments in self.moments.values()
            for field in blame.COMPARED
            if _changes([m for m in moments if m.is_seen or field == "alpha"], field)
        )

    def strengths(self, field: str) -> np.ndarray:
        """(channels, known), on the surface where each is greatest."""
        each = [[m.strength(field) for m in moments] for moments in self.moments.values()]
        return np.max(each, axis=0).T

    @cached_property
    def fullest(self) -> int:
        """The place in `known` at which nothing that changes is faint, so that it can be baked."""
        rows = np.vstack([self.strengths(field) for field in ("alpha", *sorted(self.changing))])
        rows = rows[rows.max(axis=1) > _STILL]
        shares = rows / rows.max(axis=1, keepdims=True)
        return int(np.log(shares + 1e-3).sum(axis=0).argmax())

    def peak(self, field: str) -> np.ndarray:
        """(channels,): how many times stronger than at its `fullest` a field gets."""
        strengths = self.strengths(field)
        return strengths.max(axis=1) / np.maximum(strengths[:, self.fullest], _STILL)


def follow(
    measured: Sequence[Measured],
    required: Requirements,
    signals: np.ndarray,
    patterns: Sequence[Input],
    at_frame: Callable[[Measured, int], Measured],
) -> Task[Course | None]:
    """The `patterns` are read too. None if one of the surfaces is not found in some frame."""
    shader, count = measured[0].sample.shader, max(_POINTS // len(measured), _LEAST_POINTS)
    vectors = (node.input("Vector") for node in lookups(feeding(shader, PROPERTIES)))
    extra = (*vectors, *patterns)
    points = {one: scatter(one.sample.points.instance, count) for one in measured}
    found: dict[int, list[Moment]] = {}
    due = frames.spread(signals, frames.extremes(signals, _FIRST_FRAMES), _FIRST_FRAMES)
    while due:
        asked = [(index, one) for index in due for one in measured]
        answers = yield [query_of(at_frame(one, i), points[one], extra=extra) for i, one in asked]
        if not all(answers):
            return None
        for (index, one), (sample, *_) in zip(asked, answers, strict=True):
            values = required.best(sample, specified(one.surface.material))
            found.setdefault(index, []).append(Moment(sample, values))
        due = _doubtful(signals, found)[: min(_AT_ONCE, _MOST_FRAMES - len(found))]
    known = sorted(found)
    return Course(signals, known, {m: [found[i][n] for i in known] for n, m in enumerate(measured)})


def _doubtful(signals: np.ndarray, found: Mapping[int, Sequence[Moment]]) -> list[int]:
    """Frames halfway between two that differ much, the widest step first."""
    known, fields = list(found), [f for f in blame.COMPARED if f != "anisotropy_direction"]
    means = np.array([np.hstack([m.strength(f) for m in found[i] for f in fields]) for i in known])
    means = np.sqrt(means / np.maximum(means.max(axis=0), 1))
    places = [[v[..., 0] for v in found[i][0].sample.extra.values() if v.ndim > 1] for i in known]
    means = np.hstack([means, np.reshape(places, (len(known), -1)) / 10])  # of its images
    first, second, share = between(signals, known)
    steps = np.abs(means[:, None] - means).max(axis=2)[first, second]
    doubts, chosen = 2 * steps * np.minimum(share, 1 - share) * (steps > _STEP), []
    pairs = np.minimum(first, second) * len(known) + np.maximum(first, second)
    while doubts.max() > _STILL:
        chosen.append(int(doubts.argmax()))
        doubts[pairs == pairs[chosen[-1]]] = 0
    return chosen


def _changes(moments: Sequence[Moment], field: str) -> bool:
    def differs(one: Moment, other: Moment) -> bool:
        if not np.array_equal(one.sample.indices, other.sample.indices):
            return bool(np.abs(one.strength(field) - other.strength(field)).max() > _STILL)
        values = [getattr(moment.values, field) for moment in (one, other)]
        if field in DIRECTIONS:  # the object may have turned
            values = [
                (v * m.sample.points.normal).sum(axis=0)
                for v, m in zip(values, (one, other), strict=True)
            ]
        return bool(np.abs(values[0] - values[1]).max() > _STILL)

    return any(differs(moments[0], other) for other in moments[1:])
