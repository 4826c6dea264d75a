"""The lobes integrated over all light directions.

GGX's α has no floor here, unlike in `microfacet.alpha_of`: a mirror's D is infinite, but its
integral is not. Tables have a row for each roughness and a column for each N·V, both in (0, 1].
"""

import math

import numpy as np

from . import sheen
from .microfacet import ggx_distribution, schlick_fresnel, smith_visibility
from .quadrature import (
    cosine_mean,
    crowded_at_ends,
    crowded_at_zero,
    gauss,
    in_blocks,
    log_chebyshev,
)


def split_sum(n_dot_v: np.ndarray, roughness: np.ndarray, order: int = 40) -> np.ndarray:
    """Scale and bias at each point, such that ∫ D·V·F·N·L dω = F0·scale + F90·bias (Karis 2013).

    The integral runs over half vectors, where dω = 4 V·H sin θ dθ dφ. With φ measured from the
    plane at right angles to the eye's, V·H = N·V cos θ + lean·sin θ, where lean = sin θv sin φ.
    The light sets when tan θ = (lean + √(lean² + N·V²)) / N·V, so θ stops there and the integrand
    has no edge. Nodes crowd within α of the pole, where D peaks, and within a few N·V of φ = 0,
    where that horizon swings from near to far.
    """
    towards, away, polar = gauss(order * 9 // 20), gauss(order * 7 // 20), crowded_at_ends(order)
    both_sides = np.r_[towards[0], -away[0]][:, None], np.r_[towards[1], away[1]][:, None]

    def integrate(points: np.ndarray) -> np.ndarray:
        cosine, alpha = points[:, :, None, None]
        phi, d_phi = crowded_at_zero(both_sides, 4 * cosine, math.pi / 2)
        lean = np.sqrt(1 - cosine * cosine) * np.sin(phi)
        horizon = np.arctan2(lean + np.hypot(lean, cosine), cosine)
        t, d_t = crowded_at_zero(polar, alpha / 2, np.tan(horizon / 2))

        slope = 2 / (1 + t * t)  # dθ/dt. With t = tan(θ/2), no node needs a sine or cosine.
        sin_h, n_dot_h = t * slope, slope - 1
        v_dot_h = cosine * n_dot_h + lean * sin_h
        n_dot_l = 2 * v_dot_h * n_dot_h - cosine
        lobe = ggx_distribution(n_dot_h, alpha, sin_h * sin_h)
        lobe *= smith_visibility(n_dot_l, cosine, alpha)
        lobe *= n_dot_l * v_dot_h * sin_h * slope * d_t * (8 * d_phi)  # φ covers half the circle
        bias = np.einsum("pij,pij->p", lobe, schlick_fresnel(0.0, v_dot_h))
        return np.stack([lobe.sum(axis=(1, 2)) - bias, bias])

    points = np.array(np.broadcast_arrays(n_dot_v, np.square(roughness, dtype=float)))
    return in_blocks(integrate, points.reshape(2, -1), 12).reshape(points.shape)


def split_sum_table(cosines: np.ndarray, roughnesses: np.ndarray) -> np.ndarray:
    """Scale and bias, as two tables.

    Both are smooth in log N·V and log roughness, so a few thousand integrals give any size.
    """
    columns, across = log_chebyshev(cosines, 3.6)
    rows, down = log_chebyshev(roughnesses, 6.4)
    tables = down @ split_sum(columns, rows[:, None]) @ across.T
    return np.clip(tables, 0.0, 1.0, out=tables)


def mean_split_sum(roughnesses: np.ndarray) -> np.ndarray:
    """Scale and bias for each roughness, averaged over all views by their cosine."""
    cosines, weights = cosine_mean()
    return split_sum_table(cosines, roughnesses) @ weights


def diffuse_bias(cosines: np.ndarray) -> np.ndarray:
    """The mean of Schlick's (1 - V·H)⁵ over a Lambertian lobe, for each N·V."""
    n_dot_l, weights = cosine_mean()
    turns, d_turn = crowded_at_ends(24)

    def integrate(n_dot_v: np.ndarray) -> np.ndarray:
        sines = np.sqrt(np.outer(1 - n_dot_v**2, 1 - n_dot_l**2))
        l_dot_v = np.outer(n_dot_v, n_dot_l) + np.multiply.outer(np.cos(math.pi * turns), sines)
        return np.tensordot(d_turn, schlick_fresnel(0.0, np.sqrt((1 + l_dot_v) / 2)), 1) @ weights

    return in_blocks(integrate, cosines, 32)


def sheen_table(cosines: np.ndarray, roughnesses: np.ndarray) -> np.ndarray:
    """The albedo of white sheen, which its fitted shadowing lets pass 1 near the horizon.

    That fit is mirrored about N·V = ½, so each half is smooth in the log of the distance from its
    own end. `cosines` must rise, and stay below 1.
    """
    rows, down = log_chebyshev(np.sqrt(sheen.alpha_of(roughnesses)), 7.0)

    def half(distances: np.ndarray, end: float) -> np.ndarray:
        columns, across = log_chebyshev(distances, 7.0)
        return sheen.integrate_albedo(np.abs(end - columns), rows, order=64) @ across.T

    sides = (cosines[cosines < 0.5], 0.0), (1 - cosines[cosines >= 0.5], 1.0)
    return down @ np.hstack([half(distances, end) for distances, end in sides if distances.size])
