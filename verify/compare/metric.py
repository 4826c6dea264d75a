"""From two radiances to one number. docs/measurement.md gives the reasons."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.color import cielab, delta_e, tone_map

WORST_SHARE = 0.005
_STRAY_SHARE = 0.0005  # the very worst is left out, so that one stray sample fails nothing

_SUSPECTS = 12
_OTHERS = 64


def appearance(radiance: Vector) -> Vector:
    return cielab(tone_map(np.clip(radiance, 0, 1e6)))


def difference(first: Vector, second: Vector) -> np.ndarray:
    """At each point, the RMS colour difference of two appearances, (3, setups, N)."""
    return np.sqrt(np.square(delta_e(first, second)).mean(axis=0))


@dataclass(frozen=True)
class Shortlist:
    """A few points that stand for all, since shading every one would only take longer."""

    indices: np.ndarray
    shares: np.ndarray
    """The share of the surface that each stands for. The rest of it has no loss."""

    @classmethod
    def of(cls, suspicions: Iterable[np.ndarray]) -> "Shortlist":
        """The most suspect points by each measure, and an even sample of the other suspect ones."""
        measures = np.broadcast_arrays(np.zeros(1), *suspicions)
        count = len(measures[0])
        is_other: Any = np.array(measures).any(axis=0)
        if is_other.sum() <= _OTHERS:
            indices = np.flatnonzero(is_other)
            return cls(indices, np.full(len(indices), 1 / count))
        varying = [m for m in measures if m.max() > m.min()]
        tops = [np.argpartition(measure, -_SUSPECTS)[-_SUSPECTS:] for measure in varying]
        suspects = np.unique(np.array(tops, np.intp))
        is_other[suspects] = False
        others = np.flatnonzero(is_other)
        kept = min(len(others), _OTHERS)
        sample = others[((np.arange(kept) + 0.5) * len(others) / kept).astype(np.intp)]
        weights = np.r_[np.ones(len(suspects)), np.full(kept, len(others) / max(kept, 1))]
        return cls(np.r_[suspects, sample], weights / count)


@dataclass(frozen=True)
class Losses:
    """Losses at some points, and the share of a surface that each stands for."""

    values: np.ndarray
    shares: np.ndarray

    @classmethod
    def at(cls, shortlist: Shortlist, values: np.ndarray) -> "Losses":
        return cls(np.broadcast_to(values, shortlist.shares.shape), shortlist.shares)

    @property
    def worst(self) -> float:
        """The mean over the worst half per cent of the surface."""
        order = np.argsort(self.values)[::-1]
        edges = np.clip(np.r_[0, np.cumsum(self.shares[order])], _STRAY_SHARE, WORST_SHARE)
        return float(self.values[order] @ np.diff(edges) / (WORST_SHARE - _STRAY_SHARE))

    def share_above(self, level: float) -> float:
        return float(self.shares[self.values > level].sum())

    def capped(self, limit: "Losses") -> "Losses":
        return Losses(np.minimum(self.values, limit.values), self.shares)
