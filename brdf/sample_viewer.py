"""The Khronos Sample Renderer (npm @khronosgroup/gltf-viewer 1.1.0) under punctual lights."""

from functools import cached_property
from typing import Any

import numpy as np

from .algebra import Scalar, Vector, mix, saturate
from .material import Shading, remainder
from .microfacet import (
    MIN_ALPHA,
    Angles,
    alpha_of,
    ggx_distribution,
    schlick_fresnel,
    smith_visibility,
)


class SampleViewerShading(Shading):
    sheen_albedo = 0.0  # the npm package lacks the table for it

    def stretched_terms(self, roughness: Scalar, **options: Any) -> tuple[Scalar, Scalar]:
        distribution, visibility = super().stretched_terms(roughness, min_alpha_across=1e-3)
        return distribution, np.minimum(visibility, 1.0)

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return np.minimum(super().sheen_visibility(alpha), 1.0)

    @cached_property
    def entering(self) -> Scalar:
        """In each channel, except under a film."""
        bare = 1 - self.p.specular * schlick_fresnel(self.dielectric_f0, self.angles.v_dot_h)
        if not np.any(self.p.iridescence):
            return bare
        return mix(bare, remainder(self.film(self.dielectric_f0, self.angles)), self.film_weight)

    def leaving(self, mirrored: Angles) -> Scalar:
        return self.entering

    def btdf(self, mirrored: Angles) -> Scalar:
        """It clamps its cosines instead of testing them, so a light in front leaks in too.

        It leaves out the light's cosine, which for a BTDF means dividing by it, and applies 1 - F
        a second time.
        """
        alpha = np.maximum(alpha_of(self.p.roughness) * saturate(2 * self.p.ior - 2), MIN_ALPHA)
        sin2_h = np.where(mirrored.n_dot_h > 0, mirrored.sin2_h, 1)
        distribution = ggx_distribution(np.maximum(mirrored.n_dot_h, 1e-6), alpha, sin2_h)
        visibility = smith_visibility(
            saturate(mirrored.n_dot_l), np.maximum(mirrored.n_dot_v, 1e-6), alpha
        )
        cosine = np.maximum(np.abs(mirrored.n_dot_l), 1e-6)  # a light on the horizon is a pole
        fresnel = schlick_fresnel(self.dielectric_f0, mirrored.v_dot_h)
        return (1 - fresnel) * (distribution * (visibility * (mirrored.n_dot_v > 0)) / cosine)

    @property
    def f0_under_film(self) -> Vector:
        return self.dielectric_f0

    def film(self, f0: Vector, angles: Angles) -> Vector:
        return self.film_at(f0, angles.n_dot_v)

    @property
    def film_weight(self) -> Scalar:
        return self.p.iridescence * (self.p.iridescence_thickness > 0)
