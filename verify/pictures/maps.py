"""Loss maps: where on each object the loss lies, at the points that the check measured."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, starmap
from typing import Any

import numpy as np

from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...gltf.surface import Points, scatter
from ...probe.inventory import Inventory
from ...probe.owners import Owner, Owners
from ..match.surfaces import POINTS
from ..measure import Measured
from ..result import LossMap
from .loss import point_losses

MAX_POINTS = 200_000
"""In all of one file's loss maps, which is 5.6 MB."""

_LEAST_POINTS = 32
_MOST_THINNING = 4


@dataclass(frozen=True)
class Survey:
    """Points spread evenly over an exported surface, and the loss at each."""

    measured: Measured
    points: Points
    losses: np.ndarray

    @classmethod
    def of(cls, measured: Measured, count: int) -> "Survey":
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
        return cls(measured, Points(instance, kept.triangles, kept.weights), losses.max(axis=1))

    def loss_map(self, owner: Owner, matrix: np.ndarray) -> LossMap:
        own = self.points.instance
        placed = Points(replace(own, matrix=matrix), self.points.triangles, self.points.weights)
        rows = np.vstack([placed.position, placed.normal, self.losses]).T.astype(np.float32)
        spacing = math.sqrt(placed.instance.areas().sum() / len(placed))
        return LossMap(owner.name, rows.tobytes(), spacing)


class Copies:
    """Finds the copies of a surface that were not measured, because they must look the same."""

    def __init__(self, document: Document, inventory: Inventory) -> None:
        self._document, self._inventory = document, inventory
        self._instances = cache(self._instances_by_owner)

    def of(self, measured: Measured) -> Iterator[tuple[Owner, np.ndarray]]:
        surface = measured.surface
        for owner in dict.fromkeys(surface.twins):
            everything, by_owner = self._instances(measured.pose.y_up)
            own = everything[surface.position]
            copies = by_owner[own.primitive, owner]
            yield from ((owner, copy.matrix) for copy in copies if copy is not own)

    def _instances_by_owner(self, y_up: bool) -> tuple[list[Instance], dict[Any, list[Instance]]]:
        everything, owners = instances(self._document, y_up=y_up), Owners(self._inventory)
        by_owner = defaultdict(list)
        for instance in everything:
            by_owner[instance.primitive, owners.of(instance.names)].append(instance)
        return everything, by_owner


def survey_all(
    document: Document, inventory: Inventory, materials: Sequence[Sequence[Measured]]
) -> Iterator[tuple[Survey, tuple[LossMap, ...]]]:
    """For each material's parts, given worst first: the first one's survey, and the loss maps.

    The more surfaces, the fewer points on each. In a crowd, only the worst surfaces get any.
    """
    most = max(MAX_POINTS // _LEAST_POINTS // len(materials), 1)
    surfaces = sum(min(sum(1 + len(m.surface.twins) for m in own), most) for own in materials)
    count, copies = min(max(MAX_POINTS // surfaces, 1), POINTS), Copies(document, inventory)

    def maps(surveys: Iterable[Survey]) -> Iterator[LossMap]:
        for survey in surveys:
            yield survey.loss_map(survey.measured.surface.owner, survey.points.instance.matrix)
            yield from starmap(survey.loss_map, copies.of(survey.measured))

    for worst, *others in materials:
        first = Survey.of(worst, count)
        surveys = chain([first], (Survey.of(other, count) for other in others))
        yield first, tuple(islice(maps(surveys), most))
