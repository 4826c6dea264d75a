"""Finds a small thing among fine grain, where single points differ as much as it does."""

import math

import numpy as np

from ...gltf.surface import Points
from .blame import perceived
from .footprint import around
from .metric import largest
from .places import Places
from .sides import Sides

_CROWD, _TRIED, _KEPT = 50, 1024, 6
_STRONG = 0.04  # a smaller difference in a value is no logo

_TURNS = np.arange(12) * math.pi / 6
_STAR = np.stack([np.cos(_TURNS), np.sin(_TURNS)]) * np.resize([0.5, 1.0], 12)
"""In pixels. Even from the very edge of a small thing, one half of these lies mostly inside it."""


class Grain:
    """The points of a lattice that differ most, in each field where too many do to try them all."""

    def __init__(self, sides: Sides, detail: float) -> None:
        self._fields = [f for f, gap in sides.gaps.items() if (gap > _STRONG).sum() > _CROWD]
        tops = [largest(sides.gaps[field], _TRIED) for field in self._fields]
        self._spots = sides.points.take(np.unique(np.concatenate([np.empty(0, np.intp), *tops])))
        self._detail, self._share = detail, 1 / len(sides.points)

    def surroundings(self) -> Points:
        return around(self._spots, _STAR * self._detail) if self._fields else self._spots

    def places(self, surroundings: Sides) -> Places:
        """The spots beside which the difference goes on, as that of grain does not."""
        chosen = []
        for field in self._fields:
            wanted, held = (getattr(p, field) for p in (surroundings.wanted, surroundings.held))
            found = np.atleast_2d(perceived(field, held) - perceived(field, wanted))
            error = np.zeros((len(found), len(self._spots), len(_TURNS)), np.float32)
            error.reshape(len(found), -1)[:, surroundings.sample.indices] = found
            halves = sum(np.roll(error, turn, axis=2) for turn in range(len(_TURNS) // 2))
            chosen.append(largest(np.abs(halves).max(axis=(0, 2)), _KEPT))
        return Places.clustered(self._spots, chosen, self._detail, self._share)
