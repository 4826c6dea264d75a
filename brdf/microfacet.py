"""The terms of the Cook-Torrance lobe, f = D·V·F, as glTF 2.0 Appendix B gives them.

`roughness` is always the artist's value and `alpha` its square.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from .algebra import TINY, Scalar, Vector, dot, mix, normalize, saturate

MIN_ALPHA = 1e-4
"""A mirror has no finite D. glTF asks for a floor and names none: this is roughness 0.01."""


def term(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a formula that a number type may take whole, as shader sockets do with a node group.

    If an argument has a method `apply_term(formula, *arguments)`, that method gives the result.
    """

    @wraps(formula)
    def dispatch(*arguments: Any, **named: Any) -> Any:
        for argument in arguments:
            if hasattr(argument, "apply_term"):
                return argument.apply_term(dispatch, *arguments, **named)
        return formula(*arguments, **named)

    return dispatch


def sine_squared(cosine: Scalar) -> Scalar:
    return np.maximum((1 - cosine) * (1 + cosine), 0.0)


def alpha_of(roughness: Scalar) -> Scalar:
    return np.maximum(roughness * roughness, MIN_ALPHA)


@term
def ggx_distribution(n_dot_h: Scalar, alpha: Scalar, sin2_h: Scalar | None = None) -> Scalar:
    """Trowbridge-Reitz density of microfacet normals (Walter et al. 2007).

    In float32, 1 - (N·H)² has no digits left inside a sharp highlight. Callers that have the
    vectors pass that squared sine as `sin2_h`.
    """
    if sin2_h is None:
        sin2_h = sine_squared(n_dot_h)
    alpha2 = alpha * alpha
    spread = np.maximum(sin2_h + n_dot_h * n_dot_h * alpha2, TINY)  # H is zero when L = -V
    return alpha2 * (n_dot_h > 0) / (math.pi * spread * spread)


def _smith_root(cosine: Scalar, alpha: Scalar) -> Scalar:
    alpha2 = alpha * alpha
    return np.sqrt(alpha2 + (1 - alpha2) * cosine * cosine)


@term
def smith_visibility(n_dot_l: Scalar, n_dot_v: Scalar, alpha: Scalar) -> Scalar:
    """Height-correlated Smith masking and shadowing, divided by 4 N·L N·V (Heitz 2014)."""
    n_dot_l, n_dot_v = np.abs(n_dot_l), np.abs(n_dot_v)
    total = n_dot_v * _smith_root(n_dot_l, alpha) + n_dot_l * _smith_root(n_dot_v, alpha)
    return 0.5 / np.maximum(total, TINY)  # zero when light and eye both lie on the horizon


def separable_visibility(n_dot_l: Scalar, n_dot_v: Scalar, alpha: Scalar) -> Scalar:
    """Uncorrelated Smith visibility, which KHR_materials_transmission uses."""
    n_dot_l, n_dot_v = np.abs(n_dot_l), np.abs(n_dot_v)
    return 1 / ((n_dot_l + _smith_root(n_dot_l, alpha)) * (n_dot_v + _smith_root(n_dot_v, alpha)))


@term
def schlick_fresnel(f0: Any, cosine: Scalar) -> Any:
    """Reflectance that rises from `f0` head-on to 1 at grazing angles (Schlick 1994)."""
    grazing = saturate(1 - np.abs(cosine))
    grazing2 = grazing * grazing
    return mix(f0, 1.0, grazing2 * grazing2 * grazing)


def f0_of(ior: Any, outside: Any = 1.0) -> Any:
    """Head-on reflectance of the boundary between two media. glTF's `ior` of 0 gives 1."""
    ratio = (ior - outside) / (ior + outside)
    return ratio * ratio


@dataclass(frozen=True)
class Angles:
    """The cosines between a normal, the light, the eye and their half vector."""

    n_dot_l: Scalar
    n_dot_v: Scalar
    n_dot_h: Scalar
    v_dot_h: Scalar
    sin2_h: Scalar

    @classmethod
    def between(cls, normal: Vector, light: Vector, view: Vector) -> "Angles":
        half = normalize(light + view)
        n_dot_h = dot(normal, half)
        lean = half - normal * n_dot_h
        return cls(dot(normal, light), dot(normal, view), n_dot_h, dot(view, half), dot(lean, lean))

    def reflects(self, value: Any) -> Any:
        """`value` where light and eye are both above the surface, and 0 elsewhere."""
        return value * (np.minimum(self.n_dot_l, self.n_dot_v) > 0)


@dataclass(frozen=True)
class Lobe:
    """A Cook-Torrance lobe, kept as its three terms."""

    distribution: Scalar
    visibility: Scalar
    fresnel: Any

    @property
    def brdf(self) -> Any:
        return self.fresnel * (self.distribution * self.visibility)


def ggx_lobe(angles: Angles, roughness: Scalar, fresnel: Any) -> Lobe:
    """The isotropic lobe. Below the horizon nothing is visible, so its V is 0 there."""
    alpha = alpha_of(roughness)
    return Lobe(
        ggx_distribution(angles.n_dot_h, alpha, angles.sin2_h),
        angles.reflects(smith_visibility(angles.n_dot_l, angles.n_dot_v, alpha)),
        fresnel,
    )
