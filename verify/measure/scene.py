"""Measures the surfaces of a file against Cycles, and gathers the losses by Blender material."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.formulas import Formulas
from ...gltf.document import Document
from ...gltf.surface import Points, scatter
from ...probe.material.shader import ShaderGraph
from ...probe.query import Query, Reading, Sample
from ...probe.scene.pose import Pose
from ...progress import Progress, silent
from ..compare.faults import Fault
from ..compare.gap import model_gap
from ..compare.interior import interior_faults
from ..compare.occlusion import occlusion_faults
from ..compare.paired import PairedSamples
from ..compare.relief import Relief
from ..match.surfaces import Surface, posed_instances
from .proof import is_proven
from .rounds import Steps, run_together, sample_at
from .scale import Scale
from .survey import SAMPLE_POINTS, STRIDE, Outcome, Stage, Survey, finish

if TYPE_CHECKING:
    from ...probe.prober import Prober

ENOUGH = 0.9
"""The share of a surface that must be found in Blender for its material to pass."""

_NOTHING_YET = Outcome(Stage.GLANCED, 0.0, (), np.zeros(1))
_BATCH = 256
_Batch = tuple[Pose, list[tuple[Surface, Query, Reading]]]


@dataclass(frozen=True, eq=False)
class Measured:
    """One Blender material on one surface."""

    surface: Surface
    pose: Pose
    query: Query
    sample: Sample
    """At those of the query's evenly spread points where the material is."""
    even: PairedSamples
    """Both sides at the even places, which are some of those points."""
    scale: Scale
    outcome: Outcome
    relief: Relief | None = None
    """What stands in for microrelief that no glTF material can hold."""

    @property
    def area(self) -> float:
        return self.surface.area * len(self.sample.indices) / len(self.query.points)

    @property
    def faults(self) -> tuple[Fault, ...]:
        return self.outcome.faults

    @property
    def loss(self) -> float:
        return self.outcome.loss


@dataclass
class Measurement:
    """All that was measured, and missed, of one Blender material."""

    measured: list[Measured] = field(default_factory=list)
    surfaces: list[Surface] = field(default_factory=list)
    """Every surface that has this material, or may have."""
    missed: list[Surface] = field(default_factory=list)
    missed_area: float = 0.0
    gap: float | None = None

    @property
    def loss(self) -> float:
        return max((part.loss for part in self.measured), default=0.0)

    @property
    def frame(self) -> int | None:
        return next((surface.frame for surface in self.surfaces), None)

    @property
    def is_cut_short(self) -> bool:
        """Whether it ended at a failure, so that there may be further faults."""
        return any(part.outcome.stage != Stage.COMPLETE for part in self.measured)


def glance_at(
    document: Document,
    surfaces: list[Surface],
    poses: list[Pose],
    prober: "Prober",
    formulas: Formulas,
    detail: float | None = None,
    progress: Progress = silent,
) -> dict[ShaderGraph | str, Measurement]:
    """By shader, or by glTF name for a material that Blender does not have."""
    measurements: dict[ShaderGraph | str, Measurement] = defaultdict(Measurement)
    for surface in surfaces:
        if not surface.area:
            for key in surface.shaders[:1] or [surface.material.name]:
                measurements[key].surfaces.append(surface)
    solid, done = [surface for surface in surfaces if surface.area], 0

    for pose, batch in _at_their_frames(document, solid, poses, prober):
        found = []
        gaps: dict[ShaderGraph, Callable[[], float]] = {}
        for surface, query, reading in batch:
            _note_missed(surface, query, reading, measurements)
            for sample in reading.samples:
                even, scale = _even(sample, surface), Scale.of_object(surface.whole, detail)
                found.append(Measured(surface, pose, query, sample, even, scale, _NOTHING_YET))
                if measurements[sample.shader].gap is None and sample.shader not in gaps:
                    gaps[sample.shader] = model_gap(sample, formulas, prober.stand_in)

        jobs = [_survey(one, prober).glance(_bodily_faults(one, prober)) for one in found]
        for one, outcome in zip(found, run_together(jobs, prober), strict=True):
            measurements[one.sample.shader].surfaces.append(one.surface)
            measurements[one.sample.shader].measured.append(replace(one, outcome=outcome))
        for shader, gap in gaps.items():
            measurements[shader].gap = gap()
        done += len(batch)
        progress(done / max(len(solid), 1), "Comparing materials")
    return measurements


def carry_on(
    measurements: Iterable[Measurement],
    tolerance: float,
    prober: "Prober",
    progress: Progress = silent,
) -> None:
    """Measures each material until it is complete, or known to lose more than `tolerance`."""
    measurements = list(measurements)
    surveys = {one: _survey(one, prober) for own in measurements for one in own.measured}
    glances = {survey: one.outcome for one, survey in surveys.items()}
    shaders = {survey: one.sample.shader for one, survey in surveys.items()}
    outcomes = finish(glances, shaders.get, tolerance, prober, progress)
    for own in measurements:
        own.measured = [replace(one, outcome=outcomes[surveys[one]]) for one in own.measured]


def with_relief(one: Measured, relief: Relief, prober: "Prober") -> Steps[Measured]:
    """A fresh glance, with `relief` in place of the original's own."""
    one = replace(one, even=_even(one.sample, one.surface, relief), relief=relief)
    outcome = yield from _survey(one, prober).glance(_bodily_faults(one, prober))
    return replace(one, outcome=outcome)


def _even(sample: Sample, surface: Surface, relief: Relief | None = None) -> PairedSamples:
    some = sample.take(slice(None, None, STRIDE))
    return PairedSamples.of(some, surface.material, relief)


def _survey(one: Measured, prober: "Prober") -> Survey:
    def read(points: Points, run: int) -> Steps[PairedSamples | None]:
        found = yield from sample_at(points, one.query, one.pose, one.sample.shader, run)
        return PairedSamples.of(found, one.surface.material, one.relief) if found else None

    proof = partial(is_proven, one.even, one.surface.copy_of, prober.image_file)
    return Survey(one.even, one.query.points, read, one.scale, proof, prober.stand_in)


def _bodily_faults(one: Measured, prober: "Prober") -> list[Fault]:
    inside = interior_faults(one.even)
    return [*inside, *occlusion_faults(one.even, partial(prober.openness, pose=one.pose))]


def _query(surface: Surface, document: Document, pose: Pose, is_first: bool) -> Query:
    """A constant needs one point and no render, if its faces are known to have it in Blender."""
    instance, is_located = surface.instance, surface.pose is not None
    if not (is_first or is_located):
        instance = posed_instances(document, pose)[surface.position]
    varies = surface.material.textures or instance.primitive.has("COLOR_0")
    is_constant = is_located and not varies and not any(s.taps for s in surface.shaders)
    points = scatter(instance, 1 if is_constant and len(surface.shaders) < 2 else SAMPLE_POINTS)
    return Query(
        points, surface.owner, surface.shaders, wears=surface.is_variant, is_located=is_located
    )


def _share_found(query: Query, reading: Reading) -> float:
    visible = len(query.points) - reading.covered
    return reading.found / visible if reading.found else 0.0


def _note_missed(
    surface: Surface,
    query: Query,
    reading: Reading,
    measurements: dict[ShaderGraph | str, Measurement],
) -> None:
    share = _share_found(query, reading)
    if share == 1:
        return
    named = [
        s
        for s in surface.shaders
        if s.material.name == surface.material.name or len(surface.shaders) == 1
    ]
    keys: list[ShaderGraph | str] = [*([sample.shader for sample in reading.samples] or named)]
    for key in keys or [surface.material.name]:
        measurements[key].missed_area += surface.area * (1 - share)
        if share < ENOUGH:
            measurements[key].missed.append(surface)
            measurements[key].surfaces.append(surface)


def pose_for(surface: Surface, usual: Pose, prober: "Prober") -> Pose:
    """The one in which it was found, as a rule.

    But the file has an object where its animation starts. So one whose look depends on where it
    stands, or that has no size there, is read where the artist sees it.
    """
    pose, inventory = replace(surface.pose or usual, material_frame=surface.frame), prober.inventory
    holders, shaders = surface.owner.holders, surface.shaders
    if surface.frame is not None and any(
        prober.timeline.moves(s, holders, inventory) for s in shaders
    ):
        return replace(pose, frame=surface.frame, placement="scene")
    is_moved = any(inventory.objects[name].is_moved for name in holders)
    is_placed = is_moved and pose.frame != inventory.frame
    if surface.instance.is_collapsed or (is_placed and any(s.depends_on_position for s in shaders)):
        return replace(pose, frame=inventory.frame, placement="scene")
    return pose


def _at_their_frames(
    document: Document, surfaces: list[Surface], poses: list[Pose], prober: "Prober"
) -> Iterator[_Batch]:
    by_pose = defaultdict(list)
    for surface in surfaces:
        by_pose[pose_for(surface, poses[0], prober)].append(surface)
    for pose, some in by_pose.items():
        others = (replace(other, material_frame=pose.material_frame) for other in poses)
        yield from _readings(document, some, list(dict.fromkeys([pose, *others])), prober)


def _readings(
    document: Document, surfaces: list[Surface], poses: list[Pose], prober: "Prober"
) -> Iterator[_Batch]:
    """Batches of readings. A surface that one pose lacks is looked for in the next."""
    best: dict[Surface, tuple[Pose, Query, Reading]] = {}
    for pose in poses:
        for start in range(0, len(surfaces), _BATCH):
            batch = surfaces[start : start + _BATCH]
            queries = [_query(surface, document, pose, pose is poses[0]) for surface in batch]
            found = []
            for surface, query, reading in zip(
                batch, queries, prober.read(queries, pose), strict=True
            ):
                if _share_found(query, reading) >= ENOUGH:
                    found.append((surface, query, reading))
                    best.pop(surface, None)
                elif surface not in best or reading.found > best[surface][2].found:
                    best[surface] = pose, query, reading
            yield pose, found
        surfaces = list(best)
    for pose in poses:
        if rest := [(s, query, reading) for s, (p, query, reading) in best.items() if p is pose]:
            yield pose, rest
