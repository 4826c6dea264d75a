"""Chooses where footprints are worth their price, from the two sides' values at points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...brdf.parameters import Parameters, take
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points
from ...probe.meaning.translate import plain_emission
from .blame import COMPARED, distance, perceived
from .footprint import around
from .metric import PLAIN, Shortlist, largest

_SUSPECTS, _NEIGHBOURS = 12, 4
_SMOOTH, _BROAD = 0.95, 0.6  # the breadth from which points will do: always, and for a plain loss
_FEW, _MANY = 8, 96  # evenly spread footprints, for a broad difference and for a fine one
_MOST_TRIED = 8192
_FAINT = 2e-3  # half an 8-bit code
_FLAT = 1e-3
_LEVELS, _RARE = 5, 0.02  # a value is rare if so few points share its level in every channel
_STRIKING = 4

_TURNS = np.arange(6) * math.pi / 3
_RING = np.stack([np.cos(_TURNS), np.sin(_TURNS)])
_INSIDE = np.c_[(0, 0), 0.8 * _RING]
"""In pixels. A spot may lie on the very edge of a small thing, and then one of these is inside."""

_AROUND = np.c_[_INSIDE, 2 * _RING]
"""These reach past its edge too, where a texture that is too coarse spreads it."""


class Compared(Protocol):
    """The original and the file at some points: `Sides`, or its like for two files."""

    points: Points
    material: Material
    wanted: Parameters
    held: Parameters

    @property
    def gaps(self) -> dict[str, np.ndarray]: ...

    @property
    def unpriced(self) -> list[np.ndarray]: ...


@dataclass(frozen=True)
class Places:
    """The centres of footprints, and the share of a surface that each stands for."""

    centres: Points
    shares: np.ndarray

    @classmethod
    def clustered(
        cls,
        points: Points,
        spots: list[np.ndarray],
        detail: float,
        share: float,
        offsets: np.ndarray = _INSIDE,
    ) -> "Places":
        """Round some of the `points`, each of which stands for a `share` of the surface."""
        centres = around(points.take(np.unique(np.concatenate(spots))), offsets * detail)
        return cls(centres, np.full(len(centres), share / offsets.shape[1]))

    def joined(self, other: "Places") -> "Places":
        mine, theirs = self.centres, other.centres
        triangles = np.r_[mine.triangles, theirs.triangles]
        centres = Points(mine.instance, triangles, np.c_[mine.weights, theirs.weights])
        return Places(centres, np.r_[self.shares, other.shares])


def doubtful_places(sides: Compared, loss: float) -> Places | None:
    """Where to look again, given the loss at evenly spread points. None if that loss will do."""
    errors = (getattr(sides.held, field) - getattr(sides.wanted, field) for field in sides.gaps)
    breadth = min((_breadth(error, sides.points) for error in errors), default=1.0)
    if breadth > (_BROAD if loss > PLAIN else _SMOOTH):
        return None
    count = len(sides.points)
    shortlist = Shortlist.of(
        [*sides.gaps.values(), *sides.unpriced],
        _SUSPECTS,
        _FEW if breadth > _BROAD / 2 else _MANY,
        np.full(count, 1 / count),
    )
    return Places(sides.points.take(shortlist.indices), shortlist.shares)


def _breadth(error: np.ndarray, points: Points) -> float:
    """How much of the largest errors their neighbours share: 1 for all, and 0 for none.

    What reaches the next points is far wider than a pixel, and no footprint dims it.
    """
    error = np.atleast_2d(error)
    if error.shape[1] <= _SUSPECTS or not error.any():
        return 1.0
    suspects = largest(np.abs(error).max(axis=0), _SUSPECTS)
    own, beside = error[:, suspects], error[:, _neighbours(points, suspects)].mean(axis=1)
    return float((own * beside).sum() / np.square(own).sum())


def _neighbours(points: Points, chosen: np.ndarray) -> np.ndarray:
    """(neighbours, chosen): the nearest other points. So few are found faster than by sorting."""
    position = (points.position - points.position[:, :1]).astype(np.float32)
    offsets = position[:, None] - position[:, chosen, None]
    distances, found = np.einsum("icn,icn->cn", offsets, offsets), [chosen]
    for _ in range(_NEIGHBOURS):
        distances[np.arange(len(chosen)), found[-1]] = np.inf
        found.append(distances.argmin(axis=1))
    return np.array(found[1:])


def is_smooth(p: Parameters, points: Points) -> bool:
    """Whether evenly spread points show all of a material's pattern."""
    patterns = (v - v.mean(axis=1, keepdims=True) for v in _patterns(p, points))
    return all(_breadth(pattern, points) > _BROAD for pattern in patterns)


def _patterns(p: Parameters, points: Points) -> Iterator[np.ndarray]:
    """(components, N) for each field that varies."""
    for field in COMPARED:
        value = np.atleast_2d(perceived(field, getattr(p, field)))
        if PROPERTIES[field].is_normal:  # the relief, without the shape that it lies on
            value = distance(value, points.normal)[None]
        if field != "anisotropy_direction" and np.ptp(value, axis=1).max() > _FLAT:
            yield value


def striking_places(p: Parameters, points: Points, detail: float) -> Places:
    """Of closely spaced points, those with rare values and those at the strongest edges."""
    spots = [np.empty(0, np.intp)]
    for value in _patterns(p, points):
        low = value.min(axis=1, keepdims=True)
        levels = ((value - low) * ((_LEVELS - 0.5) / (value - low).max())).astype(np.intp)
        cells = _LEVELS ** np.arange(len(value)) @ levels
        counts = np.bincount(cells)
        rare = np.flatnonzero((counts > 0) & (counts < _RARE * len(points)))
        # Far from the mean lie the things themselves, and not the blends along their edges.
        oddness = distance(value, value.mean(axis=1, keepdims=True))
        examples = np.array([(oddness * (cells == cell)).argmax() for cell in rare], np.intp)
        spots.append(examples[largest(oddness[examples], _STRIKING)])
        spots.append(largest(distance(value[:, 1:], value[:, :-1]), _STRIKING // 2))
    return Places.clustered(points, spots, detail, 1 / len(points), _AROUND)


def small_places(sides: Compared, detail: float) -> Places:
    """Of closely spaced points, those whose difference the file's own blur explains least."""
    points, spots = sides.points, [np.empty(0, np.intp)]
    gaps = {field: gap for field, gap in sides.gaps.items() if len(gap) > 1 and gap.max() > _FAINT}
    if gaps:
        tops = [largest(gap, _MOST_TRIED // len(gaps)) for gap in gaps.values()]
        tried = np.unique(np.concatenate(tops))
        ring = _RING[:, ::2] * detail
        nearby = plain_emission(sides.material.at(around(points.take(tried), ring)))
        for field, gap in gaps.items():
            own = perceived(field, take(getattr(sides.held, field), tried.repeat(3)))
            beside = perceived(field, getattr(nearby, field))
            change = np.broadcast_to(distance(own, beside), 3 * len(tried))
            unexplained = gap[tried] - 0.9 * np.minimum(change.reshape(-1, 3).max(1), gap[tried])
            spots.append(tried[largest(unexplained, _SUSPECTS)])
    for amount in sides.unpriced:
        if np.ptp(amount):
            spots += [largest(amount, 2), largest(-amount, 2)]
    return Places.clustered(points, spots, detail, 1 / len(points))
