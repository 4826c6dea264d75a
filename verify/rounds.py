"""Runs many measurements side by side, so that one render answers a question from each."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

import numpy as np

from ..batching import side_by_side
from ..gltf.surface import Points
from ..probe.material.shader import ShaderGraph
from ..probe.query import Query, Reading, Sample
from .compare import footprint
from .compare.footprint import Footprints
from .compare.places import Places

T = TypeVar("T")

Steps: TypeAlias = Generator[Query | None, Reading | None, T]
"""Yields a query and is sent its reading. It yields None to let others use the stand-in too."""

_MOST_POINTS = 1 << 19  # waiting at one time


def run_together(jobs: Sequence[Steps[T]], read: Callable[[list[Query]], list[Reading]]) -> list[T]:
    def answer(queries: list[Query | None]) -> list[Reading | None]:
        readings = iter(read([query for query in queries if query]) if any(queries) else ())
        return [next(readings) if query else None for query in queries]

    return side_by_side(jobs, answer, lambda query: len(query.points) if query else 0, _MOST_POINTS)


def sample_at(
    points: Points, like: Query, shader: ShaderGraph, run: int = 1
) -> Steps[Sample | None]:
    """One material at other points of a query's surface."""
    reading = (yield replace(like, points=points, run=run)) if len(points) else None
    return next((s for s in reading.samples if s.shader is shader), None) if reading else None


def sample_footprints(
    places: Places, detail: float, like: Query, shader: ShaderGraph
) -> Steps[tuple[Sample, Footprints, np.ndarray] | None]:
    """One material over those footprints where it is found, and the share that each stands for."""
    points = footprint.spread(places.centres, detail)
    sample = yield from sample_at(points, like, shader, footprint.POINTS)
    if sample is None:
        return None
    footprints, kept, found = Footprints.found(len(places.shares), sample.indices)
    return (sample.take(found), footprints, places.shares[kept]) if len(kept) else None
