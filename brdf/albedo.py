"""A white lobe's albedo by N·V and roughness, from a small table that is made on first use."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .algebra import Scalar, mix, saturate

_SIZE = 33


class AlbedoTable:
    """`integrate(cosines, roughnesses)` gives a row for each roughness, a column for each N·V."""

    def __init__(self, integrate: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self._integrate = integrate

    def __call__(self, cosine: Scalar, roughness: Scalar) -> Scalar:
        table = self._table
        (i, down), (j, right) = _cell(roughness), _cell(np.sqrt(np.abs(cosine)))
        return mix(
            mix(table[i, j], table[i, j + 1], right),
            mix(table[i + 1, j], table[i + 1, j + 1], right),
            down,
        )

    @cached_property
    def _table(self) -> np.ndarray:
        steps = np.linspace(0, 1, _SIZE)
        return saturate(self._integrate(np.maximum(steps**2, 1e-4), steps)).astype(np.float32)


def _cell(x: Scalar) -> tuple[Scalar, Scalar]:
    x = saturate(x) * (_SIZE - 1)
    start = np.minimum(np.floor(x), _SIZE - 2)
    return start.astype(np.intp), x - start
