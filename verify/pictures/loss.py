"""A rough export loss at every point of a sample, where the verdict measures only the worst."""

import numpy as np

from ...brdf.algebra import Scalar, dot, saturate
from ...gltf.surface import Points
from ...probe.material.closure import Closure
from ...probe.query import Sample
from ..compare.faults import Fault, FaultKind
from ..compare.lighting import COARSE
from ..compare.metric import SMALL_WEIGHT, VISIBLE
from ..compare.paired import PairedSamples, foreign_inputs
from ..compare.pixels import formula_losses
from ..measure.scene import Measured

_MARK = 1.5  # a small thing's radius, in steps from one point to the next


def point_losses(sample: Sample, measured: Measured) -> np.ndarray:
    """(N,), and nowhere above the measured loss.

    So what footprints have shown to be sound does not look as if it failed. What only Cycles can
    price is not rendered again: its measured loss is spread by its cause.
    """
    most = measured.loss
    if most < VISIBLE / 10:  # too little to change a heat map's colour
        return np.zeros(len(sample.points))
    losses = by_formulas(PairedSamples.of(sample, measured.surface.material, measured.relief))
    for fault in measured.faults:
        if fault.kind == FaultKind.SHADER:
            # The nearest glTF material shows where other shaders differ, if it shows most of it.
            is_telling = losses.max() > fault.loss / 3
            losses = _spread(fault, np.minimum(losses, fault.loss) if is_telling else 1.0)
        elif fault.is_bodily or fault.kind == FaultKind.FOREIGN:
            losses = np.maximum(losses, _spread(fault, _strength(fault, sample.closures())))
    return np.broadcast_to(np.minimum(losses, most), len(sample.points))


def with_small_things(
    losses: np.ndarray, points: Points, measured: Measured, across: float
) -> np.ndarray:
    """Marks the small things that were found. About `across` of the points span the surface."""
    if measured.outcome.small_things is None:
        return losses
    places, found = measured.outcome.small_things
    reach = _MARK * np.linalg.norm(np.ptp(points.instance.bounds(), axis=0)) / across
    spots = Points(points.instance, places.triangles, places.weights).position
    for spot, loss in zip(spots.T, found, strict=True):
        offsets = points.position - spot[:, None]
        is_near = dot(offsets, offsets) < reach**2
        losses = np.maximum(losses, is_near * SMALL_WEIGHT * loss)
    return losses


def by_formulas(paired: PairedSamples) -> np.ndarray:
    losses, differing = np.zeros(len(paired.points)), np.flatnonzero(paired.may_differ)
    if len(differing):
        wanted, held = (p.take(differing) for p in (paired.wanted, paired.held))
        losses[differing] = formula_losses(wanted, held, lighting=COARSE)
    return losses


def _spread(fault: Fault, strength: Scalar) -> np.ndarray:
    strength = np.atleast_1d(strength)
    return fault.loss * strength / max(strength.max(), 1e-9)


def _strength(fault: Fault, closures: list[Closure]) -> Scalar:
    """How much of the fault's cause there is at each point."""
    closure = next((c for c in closures if c.index == fault.leaf), None)
    if closure is None:
        return 1.0
    if fault.kind == FaultKind.FOREIGN:
        return foreign_inputs(closure).get(fault.input, 0.0)
    if fault.kind != FaultKind.SUBSURFACE:
        return closure.weight
    return closure.weight * saturate(closure.inputs.get("Subsurface Weight", 1.0))
