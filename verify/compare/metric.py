"""From two radiances to one number. docs/measurement.md gives the reasons."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.color import cielab, delta_e, tone_map
from ..result import Severity

VISIBLE = 1.0

PLAIN = 15.0
"""A loss that nobody could miss. No small defect counts for more, so past it none is sought."""

WORST_SHARE = 0.005
SMALL_WEIGHT = 0.5
"""What a defect counts for when it covers far less than `WORST_SHARE` of a surface."""


def appearance(radiance: Vector) -> Vector:
    return cielab(tone_map(np.clip(radiance, 0, 1e6)))


def difference(first: Vector, second: Vector, weights: np.ndarray | None = None) -> np.ndarray:
    """At each point, the RMS colour difference of two appearances, (3, setups, N)."""
    return np.sqrt(np.average(np.square(delta_e(first, second)), axis=0, weights=weights))


def severity_of(loss: float, fails: bool) -> Severity:
    return "error" if fails else "warning" if loss > VISIBLE else "note"


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]


@dataclass(frozen=True)
class Shortlist:
    """A few places that stand for all, since shading every one would only take longer."""

    indices: np.ndarray
    shares: np.ndarray
    """The share of the surface that each stands for. The rest of it has no loss."""

    @classmethod
    def of(
        cls,
        suspicions: Iterable[np.ndarray],
        suspects: int,
        others: int,
        shares: np.ndarray | None = None,
    ) -> "Shortlist":
        """The most suspect places by each measure, and an even sample of the other suspect ones.

        Without `shares`, the places stand for equal parts of the surface.
        """
        nothing = np.zeros(1 if shares is None else len(shares))
        measures = np.broadcast_arrays(nothing, *suspicions)
        if shares is None:
            shares = np.full(len(measures[0]), 1 / len(measures[0]))
        is_other: Any = np.array(measures).any(axis=0)
        tops = [largest(m, suspects) for m in measures if m.max() > m.min()]
        chosen = np.unique(np.array(tops, np.intp))
        chosen = chosen[is_other[chosen]]
        is_other[chosen] = False
        rest = np.flatnonzero(is_other)
        kept = min(len(rest), others)
        sample = rest[((np.arange(kept) + 0.5) * len(rest) / kept).astype(np.intp)]
        each = shares[rest].sum() / max(kept, 1)
        return cls(np.r_[chosen, sample], np.r_[shares[chosen], np.full(kept, each)])


@dataclass(frozen=True)
class Losses:
    """Losses at some places, and the share of a surface that each stands for."""

    values: np.ndarray
    shares: np.ndarray

    @cached_property
    def worst(self) -> float:
        """The mean over the worst half per cent of the surface, or its worst place's worth."""
        order = np.argsort(self.values)[::-1]
        edges = np.minimum(np.r_[0, np.cumsum(self.shares[order])], WORST_SHARE)
        broad = self.values[order] @ np.diff(edges) / WORST_SHARE
        return float(max(broad, min(SMALL_WEIGHT * self.values.max(initial=0), PLAIN)))

    def share_above(self, level: float) -> float:
        return float(self.shares[self.values > level].sum())

    def capped(self, limit: "Losses") -> "Losses":
        return Losses(np.minimum(self.values, limit.values), self.shares)
