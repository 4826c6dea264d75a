"""A still pattern that is written as alpha, for a moving cutoff to eat through."""

from dataclasses import dataclass

import numpy as np

from ...brdf.color import luminance
from ...probe.material.tree import Input
from ...probe.query import Sample


@dataclass(frozen=True)
class Pattern:
    socket: Input
    clear: float
    solid: float
    """Its values at which alpha is 0 and 1."""

    def alpha(self, sample: Sample) -> np.ndarray:
        value = sample.extra[self.socket]
        value = luminance(value) if value.ndim > 1 else value
        return (value - self.clear) / (self.solid - self.clear)
