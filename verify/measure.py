"""Probes every patch and gathers the losses by Blender material."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..brdf.formulas import Formulas
from ..gltf.document import Document
from ..probe.pose import Pose
from ..probe.shader import Shader
from ..probe.standin import StandIn
from ..probe.surface import Prober
from ..probe.target import Reading, Sample, Target
from ..progress import Progress
from .compare.comparison import Comparison, Fault
from .compare.gap import model_gap
from .compare.interior import interior_faults
from .compare.metric import Losses
from .match.patches import Patch, posed_instances

ENOUGH = 0.9
"""The share of a surface that must be found in Blender for its material to pass."""

_BATCH = 256


@dataclass(frozen=True)
class Measured:
    """One Blender material on one patch."""

    patch: Patch
    pose: Pose
    sample: Sample
    area: float
    total: Losses
    faults: list[Fault]
    loss: float


@dataclass
class Tally:
    """All that was measured, and missed, of one Blender material."""

    measured: list[Measured] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    """Every patch that has this material, or may have."""
    missed: list[Patch] = field(default_factory=list)
    missed_area: float = 0.0
    gap: float | None = None


def measure(
    document: Document,
    patches: list[Patch],
    poses: list[Pose],
    prober: Prober,
    formulas: Formulas,
    progress: Progress,
) -> dict[Shader | str, Tally]:
    """By shader, or by glTF name for a material that Blender does not have."""
    tallies: dict[Shader | str, Tally] = defaultdict(Tally)
    for patch in patches:
        if not patch.area:
            for key in patch.shaders[:1] or [patch.material.name]:
                tallies[key].patches.append(patch)
    surfaces = [patch for patch in patches if patch.area]

    stand_in, done = StandIn(), 0
    for batch in _readings(document, surfaces, poses, prober):
        comparisons = []
        gaps: dict[Shader, Callable[[], float]] = {}
        for patch, pose, target, reading in batch:
            _note_missed(patch, target, reading, tallies)
            for sample in reading.samples:
                area = patch.area * len(sample.indices) / len(target.points)
                comparison = Comparison(sample, patch.material, stand_in)
                comparisons.append((patch, pose, area, sample, comparison))
                if tallies[sample.shader].gap is None and sample.shader not in gaps:
                    gaps[sample.shader] = model_gap(sample, formulas, stand_in)
        for patch, pose, area, sample, comparison in comparisons:
            tallies[sample.shader].patches.append(patch)
            tallies[sample.shader].measured.append(_conclude(patch, pose, area, sample, comparison))
        for shader, gap in gaps.items():
            tallies[shader].gap = gap()
        done += len(batch)
        progress(done / max(len(surfaces), 1), "Comparing materials")
    return tallies


def _conclude(
    patch: Patch, pose: Pose, area: float, sample: Sample, comparison: Comparison
) -> Measured:
    outcome = comparison.outcome()
    interior = list(interior_faults(sample, comparison.wanted, comparison.held))
    total = max([outcome.total, *(fault.losses for fault in interior)], key=lambda x: x.worst)
    return Measured(patch, pose, sample, area, total, outcome.faults + interior, total.worst)


def _share_found(target: Target, reading: Reading) -> float:
    visible = len(target.points) - reading.covered
    return reading.found / visible if reading.found else 0.0


def _note_missed(
    patch: Patch, target: Target, reading: Reading, tallies: dict[Shader | str, Tally]
) -> None:
    share = _share_found(target, reading)
    if share == 1:
        return
    named = [
        s
        for s in patch.shaders
        if s.material.name == patch.material.name or len(patch.shaders) == 1
    ]
    keys: list[Shader | str] = [*([sample.shader for sample in reading.samples] or named)]
    for key in keys or [patch.material.name]:
        tallies[key].missed_area += patch.area * (1 - share)
        if share < ENOUGH:
            tallies[key].missed.append(patch)
            tallies[key].patches.append(patch)


def _readings(
    document: Document, patches: list[Patch], poses: list[Pose], prober: Prober
) -> Iterator[list[tuple[Patch, Pose, Target, Reading]]]:
    """Batches of readings. A patch that one pose lacks is looked for in the next."""
    best: dict[Patch, tuple[Patch, Pose, Target, Reading]] = {}
    for pose in poses:
        if not patches:
            break
        posed = None if pose is poses[0] else posed_instances(document, pose)
        for start in range(0, len(patches), _BATCH):
            batch = patches[start : start + _BATCH]
            targets = [p.target(posed[p.position] if posed else p.instance) for p in batch]
            found = []
            for patch, target, reading in zip(
                batch, targets, prober.read(targets, pose), strict=True
            ):
                if _share_found(target, reading) >= ENOUGH:
                    found.append((patch, pose, target, reading))
                    best.pop(patch, None)
                elif patch not in best or reading.found > best[patch][3].found:
                    best[patch] = patch, pose, target, reading
            yield found
        patches = list(best)
    yield list(best.values())
