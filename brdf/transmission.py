"""KHR_materials_transmission in a thin wall: the reflection lobe of the light's mirror image."""

from .algebra import Scalar, Vector, dot
from .microfacet import (
    Angles,
    alpha_of,
    ggx_distribution,
    separable_visibility,
)


def mirrored_angles(normal: Vector, light: Vector, view: Vector) -> Angles:
    return Angles.between(normal, light - 2 * dot(normal, light) * normal, view)


def thin_btdf(mirrored: Angles, roughness: Scalar) -> Scalar:
    """D·V, which is 0 unless the light is behind the surface."""
    alpha = alpha_of(roughness)
    distribution = ggx_distribution(mirrored.n_dot_h, alpha, mirrored.sin2_h)
    visibility = separable_visibility(mirrored.n_dot_l, mirrored.n_dot_v, alpha)
    return distribution * mirrored.reflects(visibility)
