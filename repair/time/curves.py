"""From values at some frames to values at all, and from those to few keys."""

import numpy as np

from ...verify.measure.frames import normalized


def between(signals: np.ndarray, known: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame: the two of the `known` ones between whose signals it lies, and how far along.

    So a pulse that repeats a thousand times needs measuring only once.
    """
    unit = normalized(signals).astype(np.float64)
    states, frames = unit[:, known], np.arange(unit.shape[1])
    squares = np.square(states).sum(axis=0)
    first = (squares[:, None] - 2 * states.T @ unit).argmin(axis=0)
    way, products = unit - states[:, first], states.T @ states
    lengths = squares[:, None] + squares[first] - 2 * products[:, first]
    reaches = states.T @ way - (states[:, first] * way).sum(axis=0)
    shares = (reaches / np.maximum(lengths, 1e-12)).clip(0, 1)
    # How near each segment comes, less a constant. Of those in one line, the shortest will do.
    second = (shares * (shares * lengths - 2 * reaches) * (1 - 1e-3 * lengths)).argmin(axis=0)
    return first, second, shares[second, frames]


def trend(signals: np.ndarray, known: list[int], values: np.ndarray) -> np.ndarray:
    """(C, frames): the sum of signals that comes nearest to the (C, known) values."""
    unit = np.vstack([normalized(signals), np.ones(signals.shape[1])])
    return np.linalg.lstsq(unit[:, known].T, values.T, rcond=1e-4)[0].T @ unit


def at_every_frame(signals: np.ndarray, known: list[int], values: np.ndarray) -> np.ndarray:
    """(C, frames). It is exact for a keyed value that no node bends."""
    straight, (first, second, share) = trend(signals, known, values), between(signals, known)
    rest = values - straight[:, known]
    return straight + rest[:, first] * (1 - share) + rest[:, second] * share


def few_keys(values: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The frames between which lines stay near (C, frames) values (Douglas and Peucker)."""
    keys, spans = {0}, [(0, values.shape[1] - 1)]
    while spans:
        start, end = spans.pop()
        keys.add(end)
        line = np.linspace(values[:, start], values[:, end], end - start + 1, axis=1)
        errors = (np.abs(values[:, start : end + 1] - line) / tolerance[:, start : end + 1]).max(0)
        if errors.max() > 1:
            middle = start + int(errors.argmax())
            spans += [(start, middle), (middle, end)]
    return np.array(sorted(keys))
