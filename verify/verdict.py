"""Which faults fail a material. This follows from their losses, whatever is said of them."""

import math
from collections.abc import Sequence

import numpy as np

from .compare.blame import REFLECTANCE
from .compare.faults import Fault
from .compare.metric import severity_of
from .compare.paired import PairedSamples
from .measure.survey import Outcome
from .result import Severity


def severities(
    outcome: Outcome, excused: Sequence[bool], tolerance: float
) -> list[tuple[float, Severity]]:
    """The loss and severity of each fault of a surface. The user ignores those `excused`.

    Faults can make up for each other, so none counts for more than all together. They can also add
    up to a failure, and then the largest that is not excused answers for it.
    """
    losses = [min(fault.loss, outcome.loss) for fault in outcome.faults]
    others = [loss for loss, is_excused in zip(losses, excused, strict=True) if not is_excused]
    remaining = min(math.hypot(*others), outcome.loss) if any(excused) else outcome.loss
    answering = max(others, default=math.inf) if remaining > tolerance else math.inf
    return [(loss, severity_of(loss, loss > tolerance or loss == answering)) for loss in losses]


def share_affected(even: PairedSamples, outcome: Outcome, fault: Fault, level: float) -> float:
    """The share of the surface on which a fault has a part in a loss above `level`."""
    if fault.is_bodily:
        return 1.0
    is_told_apart = fault.field and fault.field not in REFLECTANCE
    gap = even.gaps.get(fault.field, np.zeros(1)) if is_told_apart else np.ones(1)
    is_affected = (outcome.at_points > level) & (gap > 0.05 * gap.max())
    return float(is_affected.mean())
