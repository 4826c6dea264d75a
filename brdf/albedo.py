"""A white lobe's albedo by N·V and roughness, from a small table that is made on first use."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from .algebra import Scalar, saturate

_SIZE = 33


class AlbedoTable:
    """`integrate(cosines, roughnesses)` gives a row for each roughness, a column for each N·V.

    It may give several such tables, along a first axis.
    """

    def __init__(self, integrate: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self._integrate = integrate

    def __call__(self, cosine: Scalar, roughness: Scalar) -> Scalar:
        last = _SIZE - 1
        return interpolate(self._table, roughness * last, np.sqrt(np.abs(cosine)) * last)

    @cached_property
    def _table(self) -> np.ndarray:
        steps = np.linspace(0, 1, _SIZE)
        return saturate(self._integrate(np.maximum(steps**2, 1e-4), steps)).astype(np.float32)


def interpolate(table: np.ndarray, *positions: Scalar) -> np.ndarray:
    """Multilinear interpolation along a table's last axes, at fractional indices."""
    along, *others = positions
    if others and np.ndim(along) == 1 and all(np.shape(other)[1:] == (1,) for other in others):
        # Rows and columns are separable, and so each row is looked up only once.
        rows = interpolate(table, *(other[:, 0] for other in others))
        return interpolate(np.ascontiguousarray(rows.swapaxes(-1, -2)), along)
    shape = table.shape[table.ndim - len(positions) :]
    flat = table.reshape(*table.shape[: table.ndim - len(shape)], -1)
    first, axes = 0, []
    for axis, position in enumerate(positions):
        position = np.fmin(np.fmax(position, 0), shape[axis] - 1)  # these also stop a NaN
        cell, stride = np.minimum(np.floor(position), shape[axis] - 2), math.prod(shape[axis + 1 :])
        first = first + cell.astype(np.intp) * stride
        axes.append((stride, position - cell))

    def blend(start: Scalar, axis: int) -> np.ndarray:
        if axis == len(axes):
            return flat.take(start, axis=-1)
        stride, share = axes[axis]
        below = blend(start, axis + 1)
        return below + (blend(start + stride, axis + 1) - below) * share

    return blend(first, 0)
