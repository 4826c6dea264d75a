"""Blender's thin film as glTF's iridescence. They differ only on a metal.

A metal shifts the phase of the light that it reflects, and glTF's formula leaves that out. A film
that is thicker by as much gives the same hue.
"""

import math
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, mix, saturate
from ...brdf.color import luminance
from ...brdf.microfacet import schlick_fresnel
from ...brdf.parameters import Parameters
from ..material.closure import Closure

_GREEN_NM = 550
_DIP = 1 / 7
"""The cosine at which Cycles takes a metal's edge colour."""


def film_of(closure: Closure, p: Parameters) -> dict[str, Any]:
    """`p` is the rest of the closure."""
    thickness, ior = closure.inputs["Thin Film Thickness"], closure.inputs["Thin Film IOR"]
    weight = (thickness > 0.1).astype(np.float32)
    if weight.any() and not closure.has_film_on_metal:
        weight = weight * (1 - saturate(p.metallic))
    elif weight.any():
        thickness = thickness + phase_as_thickness(p, ior)
    return {"iridescence": weight, "iridescence_ior": ior, "iridescence_thickness": thickness}


def phase_as_thickness(p: Parameters, film_ior: Scalar) -> Scalar:
    """In nanometres. Like Cycles, it makes a complex IOR of two colours (Gulbrandsen 2014)."""
    if not p.metallic.any():
        return np.zeros(1, np.float32)
    f0 = luminance(p.base_color).clip(0, 0.99)
    n = mix((1 + np.sqrt(f0)) / (1 - np.sqrt(f0)), (1 - f0) / (1 + f0), schlick_fresnel(f0, _DIP))
    k2 = np.maximum(f0 * (n + 1) ** 2 - (n - 1) ** 2, 0) / (1 - f0)
    phase = np.arctan2(2 * film_ior * np.sqrt(k2), n * n + k2 - film_ior**2)
    return saturate(p.metallic) * phase * (_GREEN_NM / (4 * math.pi)) / np.maximum(film_ior, 1)
