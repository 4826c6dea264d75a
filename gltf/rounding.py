"""How coarsely quantisation has rounded an attribute. Files do not say, so it is estimated."""

import numpy as np

_FEWEST_BITS = 8
_FLOAT_BITS = 13
"""Of the mantissa, at the least, where an optimiser rounds floats to make them compress."""


def grid_step(values: np.ndarray, span: float) -> float:
    """At least the step of a grid across `span` on which (components, count) values lie.

    That is no more than the gap between any two of them, nor than the fewest bits would leave.
    """
    gaps = np.diff(np.sort(values, axis=1), axis=1)
    return float(gaps[gaps > 0].min(initial=span / 2**_FEWEST_BITS))


def float_step(values: np.ndarray) -> float:
    """The step of float32 values whose last bits were all cleared, and otherwise 0."""
    bits = np.bitwise_or.reduce(values.view(np.uint32), axis=None)
    if bits & 0x3F or not bits & 0x3FFF:  # with yet more zeros, they were round to begin with
        return 0.0
    return float(np.abs(values).max()) / 2**_FLOAT_BITS


def unexplained(uvs: np.ndarray, original: np.ndarray) -> np.ndarray:
    """How far each UV is from the best affine map of the original's, which optimisers may apply."""
    basis = np.vstack([original, np.ones(original.shape[1])]).T
    errors, fitted = np.zeros(len(basis)), slice(None)
    for _ in range(3):  # refitting to the better half keeps a few wild ones from bending the map
        transform = np.linalg.lstsq(basis[fitted], uvs.T[fitted], rcond=None)[0]
        errors = np.linalg.norm(basis @ transform - uvs.T, axis=1)
        fitted = errors <= np.median(errors)
    return errors
