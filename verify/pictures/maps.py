"""Loss maps: where on each object the loss lies, at the points that the check measured."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from ...gltf.surface import Points, scatter
from ...probe.scene.owners import Owner
from ..measure.scene import Measured
from ..measure.survey import SAMPLE_POINTS
from ..result import LossMap
from .loss import point_losses, with_small_things

MAX_POINTS = 200_000
"""In all of one file's loss maps, which is 5.6 MB."""

_LEAST_POINTS = 32
_MOST_THINNING = 4


@dataclass(frozen=True)
class SurfaceLosses:
    """Points spread evenly over an exported surface, and the loss at each."""

    measured: Measured
    points: Points
    losses: np.ndarray

    @classmethod
    def of(cls, measured: Measured, count: int) -> "SurfaceLosses":
        """At most `count` points. Each is the worst of its neighbours, so small faults stay."""
        sample = measured.sample
        is_moved = measured.pose.placement != "file"
        instance = measured.surface.instance if is_moved else sample.points.instance
        if len(sample.points) == 1:  # the material is the same everywhere
            points = scatter(instance, count)
            return cls(measured, points, point_losses(sample, measured).repeat(len(points)))

        run = math.ceil(len(sample.points) / count)
        runs = np.arange(len(sample.points) // run * run).reshape(-1, run)
        runs = runs[:, :: math.ceil(run / _MOST_THINNING)]
        losses = point_losses(sample.take(runs.ravel()), measured).reshape(runs.shape)
        # The middle of each run keeps the points evenly spread.
        kept = sample.points.take(runs[:, runs.shape[1] // 2])
        points = Points(instance, kept.triangles, kept.weights)
        marked = with_small_things(losses.max(axis=1), points, measured, math.sqrt(len(points)))
        return cls(measured, points, marked)

    def loss_map(self, owner: Owner, matrix: np.ndarray) -> LossMap:
        own = self.points.instance
        placed = Points(replace(own, matrix=matrix), self.points.triangles, self.points.weights)
        rows = np.vstack([placed.position, placed.normal, self.losses]).T.astype(np.float32)
        spacing = math.sqrt(placed.instance.areas().sum() / len(placed))
        return LossMap(owner.name, rows.tobytes(), spacing)


def loss_maps(
    materials: Sequence[Sequence[Measured]],
) -> Iterator[tuple[SurfaceLosses, tuple[LossMap, ...]]]:
    """For each material's parts, given worst first: the first one's losses, and the loss maps.

    The more surfaces, the fewer points on each. In a crowd, only the worst surfaces get any.
    """
    most = max(MAX_POINTS // _LEAST_POINTS // len(materials), 1)
    surfaces = sum(min(sum(1 + len(m.surface.twins) for m in own), most) for own in materials)
    count = min(max(MAX_POINTS // surfaces, 1), SAMPLE_POINTS)

    def maps(parts: Iterable[SurfaceLosses]) -> Iterator[LossMap]:
        for own in parts:
            yield own.loss_map(own.measured.surface.owner, own.points.instance.matrix)
            for twin in own.measured.surface.twins:
                yield own.loss_map(twin.owner, twin.instance.matrix)

    for worst, *others in materials:
        first = SurfaceLosses.of(worst, count)
        parts = chain([first], (SurfaceLosses.of(other, count) for other in others))
        yield first, tuple(islice(maps(parts), most))
