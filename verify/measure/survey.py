"""The measurement of one material on one surface, whether the original is Blender's or a file's.

A surface's loss is the larger of two: the mean over the worst of some evenly spread places, and
a share of the worst place of a fine lattice. Both ask only for the worst footprints, which
successive halving finds (Karnin et al. 2013): every place is lit at one point, the worst eighth of
them at four, and so on. tests/plain_measurement.py measures every footprint, and must agree.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import partial

import numpy as np

from ...brdf.parameters import take
from ...gltf.surface import Points
from ...probe.material.closure import Reflector
from ...probe.texels import QueryReader
from ...progress import Progress, part, silent
from ..compare import footprint
from ..compare.blame import distance
from ..compare.comparison import Comparison, Statistic
from ..compare.faults import Fault
from ..compare.footprint import Footprints
from ..compare.lighting import COARSE, FULL, GLANCING, Lighting
from ..compare.metric import VISIBLE, broad_loss, largest, small_loss
from ..compare.paired import PairedSamples
from ..compare.pixels import STANDARD_ERRORS, blocks
from .lattice import lattice
from .rounds import Steps, run_together
from .scale import Scale

SAMPLE_POINTS, EVEN_PLACES = 1024, 256
"""On each surface. Every fourth point is a place, and its worst share are eight of those."""
STRIDE = SAMPLE_POINTS // EVEN_PLACES

NEIGHBOURS = 6
"""The places that are tried round each of the lattice's worst."""

_HEATS = (4, 16)
"""The points in a footprint, in each round between the first and the last."""
_THINNING, _FINALISTS = 8, 12
_GLANCE_POINTS, _GLANCE_PLACES = 8, 8

_ROUNDING = 0.02
"""What float32 makes of the same values."""

_PLAINLY = 2
"""A glance has so few points and lights that it may overstate a loss. It cannot double one."""
_SURE = 3.0
"""Standard errors. In fine grain, a glance's few points differ by luck far more often than not."""


class Stage(IntEnum):
    """How far a measurement has got."""

    GLANCED = auto()
    BROAD = auto()
    """All but the search for small things is done."""
    COMPLETE = auto()


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    loss: float
    """Until the stage is `COMPLETE`, the true loss may be larger."""
    faults: tuple[Fault, ...]
    at_points: np.ndarray
    """A rough loss at each of the evenly spread points."""
    small_things: tuple[Points, np.ndarray] | None = None
    """The worst places of the lattice, and their losses."""

    @classmethod
    def of(cls, stage: Stage, loss: float, faults: list[Fault], at_points: np.ndarray) -> "Outcome":
        """`loss` is that of the surface alone."""
        loss = max([loss, *(fault.loss for fault in faults if fault.is_bodily)])
        return cls(stage, loss, tuple(faults), at_points)


@dataclass(frozen=True, eq=False)
class Survey:
    even: PairedSamples
    """At every fourth of the `points`, or at the only one if both sides are constant."""
    points: Points
    """Evenly spread, on the surface as `read` takes it."""
    read: Callable[[Points, int], Steps[PairedSamples | None]]
    """Both sides at other points. So many of them in a row make one footprint."""
    scale: Scale
    is_proven: Callable[[], bool]
    """Whether the data show that the sides differ nowhere more than they do at any point."""
    stand_in: Reflector | None = None

    def glance(self, bodily: Sequence[Fault] = ()) -> Steps[Outcome]:
        """A few rough footprints where the even points differ most. That shows a plain failure.

        The `bodily` faults are known beforehand.
        """
        even, alone = self.even, Footprints.whole(len(self.even.points), points=1)
        if len(self.points) == 1:
            loss, faults, _ = yield from self._judged(even, alone, self._broad)
            return Outcome.of(Stage.COMPLETE, loss, [*faults, *bodily], np.full(1, loss))
        at_points = yield from self._rough_losses(even, alone)
        centres = self._suspects(at_points, _GLANCE_PLACES)
        if at_points.max() < _ROUNDING:
            return Outcome.of(Stage.GLANCED, 0.0, list(bodily), at_points)
        loss, faults, seen = yield from self._final(centres, self._broad, _GLANCE_POINTS, GLANCING)
        if seen:  # in a fine pattern, all points of a few footprints may fall on the same colour
            loss = min(loss, float(np.median(np.sort(seen[1])[-_GLANCE_PLACES:])))
        return Outcome.of(Stage.GLANCED, loss, [*faults, *bodily], at_points)

    def look_closely(self, glanced: Outcome) -> Steps[Outcome]:
        at_points, is_proven = glanced.at_points, self.is_proven()
        faults = [fault for fault in glanced.faults if fault.is_bodily]
        if is_proven and at_points.max() < _ROUNDING:
            return Outcome.of(Stage.COMPLETE, 0.0, faults, at_points)
        # Every fourth by its loss: by its place, a patch would get too few or too many by luck.
        points, losses = yield from self._lit(self.points)
        places = np.argsort(-losses)[1::STRIDE]
        worst = yield from self._race(points.take(places), losses[places], floor=0.0)
        centres = _distinct(worst.joined(self._suspects(at_points, 0)))
        loss, own, seen = yield from self._final(centres, self._broad)
        if seen:  # the suspects are there for the blame, and would make a patch seem larger
            loss = self._broad(seen[1][np.isin(seen[0].weights[0], worst.weights[0])])
        return Outcome.of(
            Stage.COMPLETE if is_proven else Stage.BROAD, loss, own + faults, at_points
        )

    def search(self, broad: Outcome) -> Steps[Outcome]:
        """Lights every point of the lattice, and follows up those that could raise the loss."""
        points, at_points = yield from self._lit(lattice(self.points.instance, self.scale.smallest))
        # A small thing counts for less than half, so rough light will do.
        centres = yield from self._race(points, at_points, floor=max(broad.loss, VISIBLE))
        wider = replace(self, scale=self.scale.for_small_things)
        if len(centres):  # they may lie on the very edge of what they have found
            beside = centres.joined(footprint.spread(centres, self.scale.smallest, NEIGHBOURS))
            centres = yield from wider._heat(beside, _HEATS[-1], _FINALISTS)
        loss, faults, things = yield from wider._final(centres, small_loss)
        all_faults = _worse_of(broad.faults, [f for f in faults if f.loss > VISIBLE / 2])
        return Outcome(Stage.COMPLETE, max(loss, broad.loss), all_faults, broad.at_points, things)

    @property
    def _broad(self) -> Statistic:
        return partial(broad_loss, places=len(self.even.points))

    def _lit(self, points: Points) -> Steps[tuple[Points, np.ndarray]]:
        """Those that lie on the material, and a rough loss at each."""
        if (paired := (yield from self.read(points, 1))) is None:
            return points.take(slice(0)), np.zeros(0)
        losses = yield from self._rough_losses(paired, Footprints.whole(len(paired.points), 1))
        return points.take(paired.indices), losses

    def _suspects(self, at_points: np.ndarray, count: int) -> Points:
        """The worst even points. For the sake of the blame, also the worst of each input, and one
        where that input is as unlike it as can be."""
        chosen = list(largest(at_points, count)) if count else []
        for field, gap in self.even.gaps.items():
            value = getattr(self.even.wanted, field)
            worst = gap.argmax(keepdims=True)
            chosen += [*worst, distance(value, take(value, worst)).argmax()]
        distinct = np.unique(chosen) if self.even.may_differ.any() else []
        return self.points.take(self.even.indices[np.array(distinct, np.intp)])

    def _race(self, centres: Points, losses: np.ndarray, floor: float) -> Steps[Points]:
        """The places whose footprints lose most, from their `losses` at one point each."""
        room = max(len(losses) // _THINNING, 4 * _FINALISTS)
        chosen = largest(losses, room)
        centres = centres.take(chosen[losses[chosen] > floor])
        for count in _HEATS:
            room = _FINALISTS if count == _HEATS[-1] else max(room // _THINNING, 4 * _FINALISTS)
            centres = yield from self._heat(centres, count, room)
        return centres

    def _heat(self, centres: Points, count: int, room: int) -> Steps[Points]:
        """The `room` places that lose most over footprints of `count` points."""
        found = (yield from self._footprints(centres, count)) if len(centres) > room else None
        if found is None:
            return centres.take(slice(room))
        centres, paired, footprints = found
        return centres.take(largest((yield from self._rough_losses(paired, footprints)), room))

    def _final(
        self,
        centres: Points,
        statistic: Statistic,
        count: int = footprint.POINTS,
        lighting: Lighting = FULL,
    ) -> Steps[tuple[float, list[Fault], tuple[Points, np.ndarray] | None]]:
        """The loss, the faults, and the places that were measured with the loss in each."""
        if not len(centres):
            return 0.0, [], None
        # A face that is narrower than a pixel has no footprint, and is judged at its points.
        for size in (count, 1):
            if found := (yield from self._footprints(centres, size)):
                centres, paired, footprints = found
                loss, faults, losses = yield from self._judged(
                    paired, footprints, statistic, lighting
                )
                return loss, faults, (centres, losses)
        return 0.0, [], None

    def _footprints(
        self, centres: Points, count: int
    ) -> Steps[tuple[Points, PairedSamples, Footprints] | None]:
        """Those that lie on the material: their centres, and both sides at their points."""
        paired = yield from self.read(footprint.spread(centres, self.scale.detail, count), count)
        if paired is None:
            return None
        footprints, kept, found = Footprints.found(len(centres), count, paired.indices)
        return (centres.take(kept), paired.take(found), footprints) if len(kept) else None

    def _judged(
        self,
        paired: PairedSamples,
        footprints: Footprints,
        statistic: Statistic,
        lighting: Lighting = FULL,
    ) -> Steps[tuple[float, list[Fault], np.ndarray]]:
        errors = _SURE if lighting is GLANCING else STANDARD_ERRORS
        comparison = Comparison(paired, footprints, lighting, self.stand_in, errors)
        if paired.is_exact and statistic is small_loss and small_loss(comparison.losses) < VISIBLE:
            return small_loss(comparison.losses), [], comparison.losses  # nothing to account for
        faults = comparison.faults(statistic)
        if not paired.is_exact:
            yield None
        return statistic(comparison.losses), faults(), comparison.losses

    def _rough_losses(self, paired: PairedSamples, footprints: Footprints) -> Steps[np.ndarray]:
        losses, waiting = np.zeros(len(footprints)), []
        differing = np.flatnonzero(footprints.grouped(paired.may_differ).any(axis=1))
        for chosen in blocks(differing, footprints.size, COARSE):
            some, points = footprints.take(chosen)
            comparison = Comparison(paired.take(points), some, COARSE, self.stand_in)
            if paired.is_exact:
                losses[chosen] = comparison.losses
            else:
                waiting.append((chosen, comparison))
        if waiting:
            yield None
        for chosen, comparison in waiting:
            losses[chosen] = comparison.losses
        return losses


def finish(
    outcomes: dict[Survey, Outcome],
    material_of: Callable[[Survey], Hashable],
    tolerance: float,
    prober: QueryReader | None = None,
    progress: Progress = silent,
) -> dict[Survey, Outcome]:
    """Carries on with every surface until it is complete, or its material has failed."""
    outcomes = dict(outcomes)
    for stage, step, limit, share in (
        (Stage.GLANCED, Survey.look_closely, _PLAINLY * tolerance, (0, 0.2)),
        (Stage.BROAD, Survey.search, tolerance, (0.2, 1)),
    ):
        failed = {material_of(s) for s, outcome in outcomes.items() if outcome.loss > limit}
        due = [s for s, o in outcomes.items() if o.stage == stage and material_of(s) not in failed]
        jobs = [step(survey, outcomes[survey]) for survey in due]
        outcomes |= zip(due, run_together(jobs, prober, part(progress, *share)), strict=True)
    return outcomes


def _distinct(points: Points) -> Points:
    rows = np.vstack([points.triangles, points.weights])
    return points.take(np.unique(rows, axis=1, return_index=True)[1])


def _worse_of(first: Sequence[Fault], second: Sequence[Fault]) -> tuple[Fault, ...]:
    faults = sorted([*first, *second], key=lambda fault: fault.loss)
    return tuple({(fault.kind, fault.input, fault.field): fault for fault in faults}.values())
