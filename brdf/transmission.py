"""KHR_materials_transmission in a thin wall: the reflection lobe of the light's mirror image."""

import numpy as np

from .algebra import Scalar, Vector, dot, saturate
from .microfacet import (
    MIN_ALPHA,
    Angles,
    alpha_of,
    ggx_distribution,
    separable_visibility,
    smith_visibility,
)


def mirrored_angles(normal: Vector, light: Vector, view: Vector) -> Angles:
    return Angles.between(normal, light - 2 * dot(normal, light) * normal, view)


def thin_btdf(mirrored: Angles, roughness: Scalar) -> Scalar:
    """D·V, which is 0 unless the light is behind the surface."""
    alpha = alpha_of(roughness)
    distribution = ggx_distribution(mirrored.n_dot_h, alpha, mirrored.sin2_h)
    visibility = separable_visibility(mirrored.n_dot_l, mirrored.n_dot_v, alpha)
    return distribution * mirrored.reflects(visibility)


def viewer_btdf(mirrored: Angles, roughness: Scalar, ior: Scalar) -> Scalar:
    """The Khronos Sample Renderer's D·V.

    It clamps its cosines instead of testing them, so a light in front leaks in too. It leaves out
    the light's cosine, which for a BTDF means dividing by it.
    """
    alpha = np.maximum(alpha_of(roughness) * saturate(2 * ior - 2), MIN_ALPHA)
    sin2_h = np.where(mirrored.n_dot_h > 0, mirrored.sin2_h, 1)
    distribution = ggx_distribution(np.maximum(mirrored.n_dot_h, 1e-6), alpha, sin2_h)
    visibility = smith_visibility(
        saturate(mirrored.n_dot_l), np.maximum(mirrored.n_dot_v, 1e-6), alpha
    )
    cosine = np.maximum(np.abs(mirrored.n_dot_l), 1e-6)  # a light on the horizon is a pole
    return distribution * (visibility * (mirrored.n_dot_v > 0)) / cosine
