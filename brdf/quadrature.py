"""Rules that integrate and interpolate smooth functions from few samples."""

from collections.abc import Callable
from functools import cache

import numpy as np

Rule = tuple[np.ndarray, np.ndarray]
"""Nodes, and the weights that sum a function's values there to its integral."""


@cache
def gauss(order: int) -> Rule:
    """Gauss-Legendre over [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def crowded_at_ends(order: int) -> Rule:
    """A rule over [0, 1] for functions with a root or a thin layer at either end."""
    nodes, weights = gauss(order)
    return np.sin(np.pi / 2 * nodes) ** 2, weights * np.pi / 2 * np.sin(np.pi * nodes)


def crowded_at_zero(rule: Rule, width: np.ndarray | float, end: np.ndarray | float) -> Rule:
    """`rule` moved to [0, end] by x = width·sinh(z): even within `width`, logarithmic beyond."""
    nodes, weights = rule
    span = np.arcsinh(end / width)
    growth = np.exp(span * nodes)
    decay = 1 / growth
    return (growth - decay) * (width / 2), (growth + decay) * (width / 2 * span) * weights


def cosine_mean(order: int = 24) -> Rule:
    """Cosines and weights for the mean over a hemisphere, 2∫ f(μ) μ dμ."""
    roots, weights = gauss(order)
    return roots**2, 4 * roots**3 * weights


def log_chebyshev(points: np.ndarray, density: float) -> tuple[np.ndarray, np.ndarray]:
    """Where to sample a function that is smooth in log x, and the matrix from there to `points`.

    `density` is the number of samples for each factor of e. Few points are their own samples.
    """
    logs = np.log(points)
    low, span = logs.min(), np.ptp(logs)
    count = int(density * (span + 2))
    if len(points) <= count:
        return points, np.eye(len(points))
    degrees = np.arange(count)
    angles = np.pi * (degrees + 0.5) / count
    to_series = np.cos(np.outer(degrees, angles)) * np.where(degrees, 2, 1)[:, None] / count
    at_points = np.polynomial.chebyshev.chebvander(2 * (logs - low) / span - 1, count - 1)
    return np.exp(low + span * (1 + np.cos(angles)) / 2), at_points @ to_series


def in_blocks(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray, size: int) -> np.ndarray:
    """`function` of a few points at a time, which keeps its temporaries in the CPU's cache."""
    # Until it has freed one large array, glibc gives memory back to the system after every block,
    # and fetching it again takes as long as the arithmetic.
    np.empty(2**20)
    starts = range(0, x.shape[-1], size)
    return np.concatenate([function(x[..., i : i + size]) for i in starts], axis=-1)
