"""What Blender shows on a surface, probed once, against which any number of materials are priced.

The places are chosen from Blender's side alone, so pricing a material needs no render.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from ..brdf.parameters import Parameters
from ..gltf.surface import Points, scatter
from ..probe.meaning.fit import nearest_parameters
from ..probe.query import Sample
from .compare import blame, search
from .compare.allowance import forgiven
from .compare.comparison import suspect_footprints
from .compare.footprint import Footprints
from .compare.metric import Losses
from .compare.pixels import footprint_losses
from .compare.places import Places, is_smooth, striking_places
from .measure import Measured
from .rounds import Steps, run_together, sample_at, sample_footprints

if TYPE_CHECKING:
    from ..probe.prober import Prober

_FOOTPRINTS, _FOOTPRINTS_OF_A_COPY = 192, 24


@dataclass(frozen=True)
class Reference:
    sample: Sample
    """At the points of each footprint in turn."""
    footprints: Footprints
    shares: np.ndarray
    """The share of the surface that each footprint stands for."""

    @property
    def points(self) -> Points:
        return self.sample.points

    @cached_property
    def wanted(self) -> Parameters:
        """The nearest that glTF can come."""
        return nearest_parameters(self.sample)

    def loss_between(self, wanted: Parameters, held: Parameters) -> float:
        """As a check would find it by glTF's formulas. Both sides are given at `points`."""
        held = blame.without_consequences(wanted, forgiven(held, wanted, self.points))
        shortlist = suspect_footprints(self.footprints, self.shares, wanted, held)
        footprints, chosen = self.footprints.take(shortlist.indices)
        if not len(chosen):
            return 0.0
        losses = footprint_losses(footprints, wanted.take(chosen), held.take(chosen))
        return Losses(losses, shortlist.shares).worst


def references(parts: Sequence[Measured], prober: "Prober", seed: int = 1) -> list[Reference]:
    """One for each part. A check uses seed 0, so any other leaves its points unseen."""
    by_pose = defaultdict(list)
    for index, part in enumerate(parts):
        by_pose[part.pose].append(index)
    found: dict[int, Reference] = {}
    for pose, indices in by_pose.items():
        jobs = [_probe(parts[index], seed) for index in indices]
        found |= zip(indices, run_together(jobs, partial(prober.read, pose=pose)), strict=True)
    return [found[index] for index in range(len(parts))]


def _probe(part: Measured, seed: int) -> Steps[Reference]:
    sample, scale, instance = part.sample, part.scale, part.query.points.instance
    count, is_sharp = len(sample.points), search.sharp_inputs(sample.shader)
    at_points = Reference(sample, Footprints.whole(count, points=1), np.full(count, 1 / count))
    if not is_sharp and is_smooth(at_points.wanted, sample.points):
        return at_points  # no footprint would change what is seen

    count = _FOOTPRINTS if scale.smallest else _FOOTPRINTS_OF_A_COPY
    places = Places(scatter(instance, count, seed), np.full(count, 1 / count))
    if is_sharp and scale.smallest:
        places = yield from _with_small_things(places, part, scale.smallest, seed)
    found = yield from sample_footprints(places, scale.detail, part.query, sample.shader)
    return Reference(*found) if found else at_points


def _with_small_things(places: Places, part: Measured, smallest: float, seed: int) -> Steps[Places]:
    points = search.lattice(places.centres.instance, smallest, seed)
    sample = yield from sample_at(points, part.query, part.sample.shader)
    if sample is None:
        return places
    return places.joined(
        striking_places(nearest_parameters(sample), sample.points, part.scale.detail)
    )
