"""From two radiances to a colour difference, and from many of those to a surface's loss."""

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.color import cielab, delta_e, tone_map
from ..result import Severity

VISIBLE = 1.0

WORST_SHARE = 0.03
"""A surface is as good as this share of it, where it is worst."""

SMALL_WEIGHT = 0.4
"""What a defect counts for when it covers far less than `WORST_SHARE` of a surface."""

_BLACK_TO_WHITE = 100.0


def appearance(radiance: Vector) -> Vector:
    return cielab(tone_map(np.clip(radiance, 0, 1e6)))


def color_difference(first: Vector, second: Vector) -> np.ndarray:
    """Between two radiances, as a screen shows them. A NaN is as wrong as anything can be."""
    return np.nan_to_num(delta_e(appearance(first), appearance(second)), nan=_BLACK_TO_WHITE)


def rms_difference(first: Vector, second: Vector) -> np.ndarray:
    """(N,), between two radiances (3, views, N)."""
    return np.sqrt(np.square(color_difference(first, second)).mean(axis=0))


def broad_loss(losses: np.ndarray, places: int) -> float:
    """The mean over the worst of so many evenly spread places. Those not given have no loss."""
    count = max(round(WORST_SHARE * places), 1)
    return float(np.sort(losses)[-count:].sum() / count)


def small_loss(losses: np.ndarray) -> float:
    return float(SMALL_WEIGHT * losses.max(initial=0))


def severity_of(loss: float, fails: bool) -> Severity:
    return "error" if fails else "warning" if loss > VISIBLE else "note"


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]
