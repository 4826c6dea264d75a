"""KHR_materials_sheen: the "Charlie" lobe of Conty Estevez and Kulla (2017)."""

import math
from collections.abc import Callable

import numpy as np

from .albedo import AlbedoTable
from .algebra import Scalar, mix, saturate
from .quadrature import gauss

MIN_ALPHA = 1e-3
"""The default sheen roughness of 0 would divide by zero."""

_ROUGH_FIT = (21.5473, 3.82987, 0.19823, -1.97760, -4.32054)
_SMOOTH_FIT = (25.3245, 3.32435, 0.16801, -1.27393, -4.85967)


def alpha_of(roughness: Scalar) -> Scalar:
    return np.maximum(roughness * roughness, MIN_ALPHA)


def charlie_distribution(n_dot_h: Scalar, alpha: Scalar) -> Scalar:
    """Density of fibres that stand up from the surface."""
    return (2 + 1 / alpha) * saturate(1 - n_dot_h * n_dot_h) ** (0.5 / alpha) / (2 * math.pi)


def _charlie_lambda(cosine: Scalar, alpha: Scalar) -> Scalar:
    smooth = (1 - alpha) ** 2
    a, b, c, d, e = (mix(*pair, smooth) for pair in zip(_ROUGH_FIT, _SMOOTH_FIT, strict=True))

    def fit(x: Scalar) -> Scalar:
        return a / (1 + b * x**c) + d * x + e

    folded = fit(np.minimum(cosine, 1 - cosine))
    return np.exp(np.where(cosine < 0.5, folded, 2 * fit(0.5) - folded))


def charlie_visibility(n_dot_l: Scalar, n_dot_v: Scalar, alpha: Scalar) -> Scalar:
    n_dot_l, n_dot_v = saturate(np.abs(n_dot_l)), saturate(np.abs(n_dot_v))
    shadowing = 1 + _charlie_lambda(n_dot_l, alpha) + _charlie_lambda(n_dot_v, alpha)
    return 1 / (shadowing * 4 * np.maximum(n_dot_l * n_dot_v, 1e-9))  # a pole on the horizon


def integrate_albedo(
    cosines: np.ndarray,
    roughnesses: np.ndarray,
    order: int = 24,
    visibility: Callable[..., Scalar] = charlie_visibility,
) -> np.ndarray:
    """∫ D·V·N·L dω for every roughness (rows) and every N·V (columns).

    Gauss-Legendre over the light's azimuth and over √(N·L), which crowds the nodes at the horizon
    where a smooth sheen has all its energy.
    """
    nodes, weights = gauss(order)
    n_dot_l, n_dot_v = nodes**2, cosines[:, None]
    sines = np.sqrt((1 - n_dot_l**2) * (1 - n_dot_v**2))
    l_dot_v = n_dot_l * n_dot_v + sines * np.cos(math.pi * nodes)[:, None, None]
    n_dot_h = (n_dot_l + n_dot_v) / np.sqrt(2 + 2 * l_dot_v)

    def row(alpha: float) -> np.ndarray:
        ring = 2 * math.pi * np.tensordot(weights, charlie_distribution(n_dot_h, alpha), 1)
        return (ring * visibility(n_dot_l, n_dot_v, alpha) * n_dot_l) @ (2 * nodes * weights)

    return np.array([row(alpha) for alpha in alpha_of(roughnesses)])


albedo = AlbedoTable(integrate_albedo)
"""The share of light from one direction that white sheen reflects, clamped to 1."""
