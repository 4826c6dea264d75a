"""Packs boxes into a rectangle, each at the lowest place on the skyline of those before it."""

import math

import numpy as np

_COLUMNS = 4096
_WIDTHS_TRIED = (1.0, 1.04, 1.09, 1.15, 1.22, 1.3, 1.45)
"""Times the least width that could hold the boxes."""
_MANY = 2000
"""So many boxes pack evenly at any width, and each try takes long."""


def pack(boxes: np.ndarray, aspect: int) -> tuple[np.ndarray, float]:
    """The (2, N) corners of (2, N) boxes, and the width of the rectangle that holds them.

    `aspect` is that rectangle's width over its height.
    """
    widths, heights = boxes
    least = max(math.sqrt(widths @ heights * aspect), widths.max(), heights.max() * aspect)
    tries = _WIDTHS_TRIED if len(widths) < _MANY else _WIDTHS_TRIED[1:2]
    best, best_width = np.empty(0), math.inf
    for width in (least * factor for factor in tries):
        if width < best_width:
            corners = _skyline(boxes, width)
            right, bottom = (corners + boxes).max(axis=1)
            if (needed := max(right, bottom * aspect)) < best_width:
                best, best_width = corners, needed
    return best, float(best_width)


def _skyline(boxes: np.ndarray, width: float) -> np.ndarray:
    column = width / _COLUMNS
    spans = np.ceil(boxes[0] / column).astype(np.intp).clip(1, _COLUMNS)
    skyline = np.zeros(_COLUMNS + 1)  # reduceat wants an entry past the end
    corners = np.empty_like(boxes)
    for box in np.argsort(-boxes[1], kind="stable"):
        span = spans[box]
        room = skyline[: _COLUMNS - span + 1]
        starts = np.r_[0, np.flatnonzero(room[1:] != room[:-1]) + 1]
        floors = np.maximum.reduceat(skyline, np.c_[starts, starts + span].ravel())[::2]
        start, floor = starts[floors.argmin()], floors.min()
        skyline[start : start + span] = floor + boxes[1, box]
        corners[:, box] = start * column, floor
    return corners
