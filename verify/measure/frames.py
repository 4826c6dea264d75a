"""Chooses frames by what the animation's curves do, so that their number does not matter.

Signals are (K, frames). Two frames are as far apart as their most different signal.
"""

import numpy as np

_SAME = 2e-3
_NEAR_EXTREME = 0.05


def normalized(signals: np.ndarray) -> np.ndarray:
    """Each that changes, from 0 to 1."""
    low, span = signals.min(axis=1, keepdims=True), np.ptp(signals, axis=1, keepdims=True)
    return ((signals - low) / np.maximum(span, 1e-12))[span[:, 0] > 1e-6]


def extremes(signals: np.ndarray, most: int) -> list[int]:
    """Few frames in which each signal is at its highest and at its lowest."""
    unit = normalized(signals)
    unmet, chosen = np.vstack([unit, 1 - unit]), list[int]()
    while len(unmet) and len(chosen) < most:
        is_met = unmet > 1 - _NEAR_EXTREME
        chosen.append(int((is_met * (1 + unmet)).sum(axis=0).argmax()))
        unmet = unmet[~is_met[:, chosen[-1]]]
    return chosen or [0]


def spread(signals: np.ndarray, chosen: list[int], count: int) -> list[int]:
    """`chosen`, and then each time the frame that is least like any before it, up to `count`."""
    unit, chosen = normalized(signals), chosen.copy()

    def distances(frame: int) -> np.ndarray:
        return np.abs(unit - unit[:, [frame]]).max(axis=0, initial=0)

    nearest = np.min([distances(frame) for frame in chosen], axis=0)
    while len(chosen) < count and nearest.max() > _SAME:
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances(chosen[-1]))
    return chosen
