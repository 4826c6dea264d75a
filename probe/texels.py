"""Reads materials at the points behind texels, many surfaces to a render."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..brdf.parameters import take
from ..gltf.surface import Points
from .query import Query, Reading, Sample
from .scene.pose import Pose

_EDGE_MARGINS = (1e-4, 3e-2)
"""A ray aimed at an edge may meet the face beside it. Then it is aimed further in."""


class QueryReader(Protocol):
    def read(self, queries: Sequence[Query], pose: Pose) -> list[Reading]: ...


def read_texels(
    prober: QueryReader, queries: Sequence[tuple[Query, Pose]]
) -> Iterator[tuple[int, Sample]]:
    """Samples, each with the index of its query. Their `indices` are among that query's points."""
    waiting = {index: np.arange(len(query.points)) for index, (query, _) in enumerate(queries)}
    for margin in _EDGE_MARGINS:
        by_pose = defaultdict(list)
        for index in waiting:
            by_pose[queries[index][1]].append(index)
        for pose, group in by_pose.items():
            aimed = [_aimed(queries[index][0], waiting[index], margin) for index in group]
            for index, reading in zip(group, prober.read(aimed, pose), strict=True):
                asked = waiting.pop(index)
                missed = np.ones(len(asked), bool)
                for sample in reading.samples:
                    missed[sample.indices] = False
                    yield index, replace(sample, indices=asked[sample.indices])
                if reading.found + reading.covered < len(asked):
                    waiting[index] = asked[missed]


def _aimed(query: Query, chosen: np.ndarray, margin: float) -> Query:
    points, eye = query.points, query.eye
    if len(chosen) < len(points):
        points, eye = points.take(chosen), None if eye is None else take(eye, chosen)
    weights = np.maximum(points.weights, margin, dtype=np.float64)
    inside = Points(points.instance, points.triangles, weights / weights.sum(axis=0))
    return replace(query, points=inside, eye=eye)
