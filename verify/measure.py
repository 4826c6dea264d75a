"""Probes every surface and gathers the losses by Blender material."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..brdf.formulas import Formulas
from ..gltf.document import Document
from ..probe.material.shader import ShaderGraph
from ..probe.query import Query, Reading, Sample
from ..probe.scene.pose import Pose
from ..progress import Progress
from .compare.comparison import Outcome
from .compare.faults import Fault
from .compare.gap import model_gap
from .compare.metric import VISIBLE, Losses
from .examine import Examination
from .match.surfaces import Surface, posed_instances
from .rounds import run_together
from .scale import Scale, Scales

if TYPE_CHECKING:
    from ..probe.prober import Prober

ENOUGH = 0.9
"""The share of a surface that must be found in Blender for its material to pass."""

_BATCH = 256
_Batch = tuple[Pose, list[tuple[Surface, Query, Reading]]]


@dataclass(frozen=True)
class Measured:
    """One Blender material on one surface."""

    surface: Surface
    pose: Pose
    query: Query
    sample: Sample
    """At those of the query's evenly spread points where the material is."""
    scale: Scale
    even: Outcome
    """What the evenly spread points led to."""
    small: Outcome | None
    """What the search for small things found, if there was one."""

    @property
    def area(self) -> float:
        return self.surface.area * len(self.sample.indices) / len(self.query.points)

    @property
    def total(self) -> Losses:
        totals = [outcome.total for outcome in (self.even, self.small) if outcome]
        return max(totals, key=lambda losses: losses.worst)

    @cached_property
    def faults(self) -> list[Fault]:
        """The worse of each, and those that only a small place shows, if they could be seen."""
        faults = {(fault.kind, fault.input, fault.field): fault for fault in self.even.faults}
        for fault in self.small.faults if self.small else ():
            known = faults.get(key := (fault.kind, fault.input, fault.field))
            if fault.losses.worst > (known.losses.worst if known else VISIBLE / 2):
                faults[key] = fault
        return list(faults.values())

    @property
    def loss(self) -> float:
        return self.total.worst


@dataclass
class Measurement:
    """All that was measured, and missed, of one Blender material."""

    measured: list[Measured] = field(default_factory=list)
    surfaces: list[Surface] = field(default_factory=list)
    """Every surface that has this material, or may have."""
    missed: list[Surface] = field(default_factory=list)
    missed_area: float = 0.0
    gap: float | None = None


def measure(
    document: Document,
    surfaces: list[Surface],
    poses: list[Pose],
    prober: "Prober",
    formulas: Formulas,
    progress: Progress,
    detail: float | None = None,
    is_fresh: bool = False,
) -> dict[ShaderGraph | str, Measurement]:
    """By shader, or by glTF name for a material that Blender does not have."""
    measurements: dict[ShaderGraph | str, Measurement] = defaultdict(Measurement)
    for surface in surfaces:
        if not surface.area:
            for key in surface.shaders[:1] or [surface.material.name]:
                measurements[key].surfaces.append(surface)
    solid = [surface for surface in surfaces if surface.area]

    stand_in, done = prober.stand_in, 0
    scales = Scales(document, poses[0].y_up, detail)
    for pose, batch in _at_their_frames(document, solid, poses, prober):
        examinations = []
        gaps: dict[ShaderGraph, Callable[[], float]] = {}
        for surface, query, reading in batch:
            _note_missed(surface, query, reading, measurements)
            for sample in reading.samples:
                scale = scales.of(surface, sample.shader)
                examinations.append(Examination(surface, query, sample, scale, stand_in, is_fresh))
                if measurements[sample.shader].gap is None and sample.shader not in gaps:
                    gaps[sample.shader] = model_gap(sample, formulas, stand_in)

        outcomes = run_together([e.steps() for e in examinations], partial(prober.read, pose=pose))
        for e, outcome in zip(examinations, outcomes, strict=True):
            measurement = measurements[e.sample.shader]
            measurement.surfaces.append(e.surface)
            measurement.measured.append(
                Measured(e.surface, pose, e.query, e.sample, e.scale, *outcome)
            )
        for shader, gap in gaps.items():
            measurements[shader].gap = gap()
        done += len(batch)
        progress(done / max(len(solid), 1), "Comparing materials")
    return measurements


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


def _at_their_frames(
    document: Document, surfaces: list[Surface], poses: list[Pose], prober: "Prober"
) -> Iterator[_Batch]:
    """An object whose look depends on where it stands is read where the artist sees it.

    The file has it where its animation starts.
    """
    objects, by_frame = prober.inventory.objects, defaultdict(list)
    for surface in surfaces:
        is_moved = any(objects[name].is_moved for name in surface.owner.holders)
        frames = (s.material.frame for s in surface.shaders if is_moved and s.depends_on_position)
        by_frame[next(frames, poses[0].frame)].append(surface)
    for frame, some in by_frame.items():
        seen = replace(poses[0], frame=frame, placement="scene")
        tried = poses if frame == poses[0].frame else [seen, *poses]
        yield from _readings(document, some, tried, prober)


def _readings(
    document: Document, surfaces: list[Surface], poses: list[Pose], prober: "Prober"
) -> Iterator[_Batch]:
    """Batches of readings. A surface that one pose lacks is looked for in the next."""
    best: dict[Surface, tuple[Pose, Query, Reading]] = {}
    for pose in poses:
        if not surfaces:
            break
        posed = None if pose is poses[0] else posed_instances(document, pose)
        for start in range(0, len(surfaces), _BATCH):
            batch = surfaces[start : start + _BATCH]
            queries = [surface.query(posed) for surface in batch]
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
