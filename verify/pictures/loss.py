"""The export loss at every point of a sample, where the verdict shades only a shortlist."""

import numpy as np

from ...brdf.algebra import Scalar, dot, saturate
from ...brdf.parameters import Parameters
from ...gltf.surface import Points
from ...probe.material.closure import Closure
from ...probe.query import Sample
from ..compare import blame
from ..compare.comparison import formula_losses
from ..compare.faults import Fault, FaultKind
from ..compare.metric import PLAIN, SMALL_WEIGHT, VISIBLE
from ..compare.sides import Sides, foreign_suspicions
from ..measure import Measured

_CHUNK = 1024  # times the lighting's setups, it stays in the processor's cache
_MARK = 1.5  # a small thing's radius, in steps from one point to the next
_BY_CYCLES = (FaultKind.FOREIGN, FaultKind.SUBSURFACE, FaultKind.VOLUME)


def point_losses(sample: Sample, measured: Measured) -> np.ndarray:
    """(N,), and nowhere above the loss that evenly spread points led to.

    So what footprints have shown to be sound does not look as if it failed. What only Cycles can
    price is not rendered again: its measured loss is spread by its cause.
    """
    most = measured.even.total.worst
    if most < VISIBLE / 10:  # too little to change a heat map's colour
        return np.zeros(len(sample.points))
    sides = Sides(sample, measured.surface.material)
    losses = by_formulas(sides.wanted, sides.held)
    for fault in measured.even.faults:
        if fault.kind == FaultKind.SHADER:
            # The nearest glTF material shows where other shaders differ, if it shows most of it.
            is_telling = losses.max() > fault.losses.worst / 3
            losses = _spread(fault, np.minimum(losses, fault.losses.worst) if is_telling else 1.0)
        elif fault.kind in _BY_CYCLES:
            losses = np.maximum(losses, _spread(fault, _strength(fault, sample.closures())))
    return np.broadcast_to(np.minimum(losses, most), len(sample.points))


def with_small_things(
    losses: np.ndarray, points: Points, measured: Measured, across: float
) -> np.ndarray:
    """Marks the small things that were found. About `across` of the points span the surface."""
    small = measured.small
    if small is None or small.places is None:
        return losses
    reach = _MARK * np.linalg.norm(np.ptp(points.instance.bounds(), axis=0)) / across
    spots = Points(points.instance, small.places.triangles, small.places.weights).position
    for spot, loss in zip(spots.T, small.total.values, strict=True):
        offsets = points.position - spot[:, None]
        is_near = dot(offsets, offsets) < reach**2
        losses = np.maximum(losses, is_near * min(SMALL_WEIGHT * loss, PLAIN))
    return losses


def by_formulas(wanted: Parameters, held: Parameters) -> np.ndarray:
    gaps = sum(blame.gaps(wanted, held).values(), np.full(1, float(held.unlit)))
    losses, differing = np.zeros(len(gaps)), np.flatnonzero(gaps)
    for start in range(0, len(differing), _CHUNK):
        chunk = differing[start : start + _CHUNK]
        losses[chunk] = formula_losses(wanted.take(chunk), held.take(chunk))
    return losses


def _spread(fault: Fault, strength: Scalar) -> np.ndarray:
    strength = np.atleast_1d(strength)
    return fault.losses.worst * strength / max(strength.max(), 1e-9)


def _strength(fault: Fault, closures: list[Closure]) -> Scalar:
    """How much of the fault's cause there is at each point."""
    closure = next((c for c in closures if c.index == fault.leaf), None)
    if closure is None:
        return 1.0
    if fault.kind == FaultKind.FOREIGN:
        return foreign_suspicions(closure).get(fault.input, 0.0)
    return closure.weight * saturate(closure.inputs.get("Subsurface Weight", 1.0))
