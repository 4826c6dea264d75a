"""KHR_materials_anisotropy: a GGX lobe stretched along one direction (Burley 2012)."""

import math

import numpy as np

from .algebra import TINY, Scalar, Vector, cross, dot, mix, normalize
from .microfacet import MIN_ALPHA, alpha_of


def anisotropic_terms(
    normal: Vector,
    direction: Vector,
    light: Vector,
    view: Vector,
    roughness: Scalar,
    strength: Scalar,
    min_alpha_across: float = MIN_ALPHA,
    mesh_normal: Vector | None = None,
) -> tuple[Scalar, Scalar]:
    """D and V. V is not clamped as in the extension's sample code, so strength 0 is plain GGX.

    With `mesh_normal`, the lobe's axes lie in the mesh's plane, and not in the mapped normal's.
    """
    across = normalize(cross(normal if mesh_normal is None else mesh_normal, direction))
    alpha = alpha_of(roughness)
    alpha_t, alpha_b = mix(alpha, 1.0, strength * strength), np.maximum(alpha, min_alpha_across)

    def stretched2(v: Vector, along_t: Scalar, along_b: Scalar) -> Scalar:
        t, b, n = dot(direction, v) * along_t, dot(across, v) * along_b, dot(normal, v)
        return t * t + b * b + n * n

    half = normalize(light + view)
    spread = np.maximum(stretched2(half, 1 / alpha_t, 1 / alpha_b), 1e-6)  # H is zero when L = -V
    distribution = (dot(normal, half) > 0) / (math.pi * alpha_t * alpha_b * spread * spread)

    masking = np.abs(dot(normal, light)) * np.sqrt(stretched2(view, alpha_t, alpha_b))
    shadowing = np.abs(dot(normal, view)) * np.sqrt(stretched2(light, alpha_t, alpha_b))
    return distribution, 0.5 / np.maximum(masking + shadowing, TINY)
