"""The whole glTF material: coat over sheen and emission, over a mix of metal and dielectric."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from . import sheen
from .algebra import Scalar, Vector, dot, max3, mix
from .anisotropy import anisotropic_terms
from .clearcoat import coat_lobe, coat_reflectance
from .formulas import SPEC, Formulas
from .iridescence import film_fresnel
from .microfacet import Angles, Lobe, f0_of, ggx_lobe, schlick_fresnel
from .parameters import Parameters
from .transmission import mirrored_angles, thin_btdf


def dielectric_f0(ior: Scalar, specular_color: Vector) -> Vector:
    return np.minimum(f0_of(ior) * specular_color, 1.0)


def emission(p: Parameters, view: Vector, formulas: Formulas = SPEC) -> Vector:
    """Radiance towards the eye with no light on the surface."""
    if p.unlit:
        return p.base_color
    coat = p.clearcoat if formulas.coat_dims_emission else 0.0
    dimming = coat_reflectance(coat, dot(p.clearcoat_normal, view), p.ior, formulas)
    return p.emissive_color * (p.emissive_strength * (1 - dimming))


class Shading:
    """A material's answer to one light and eye direction at each point.

    Both are unit vectors that point away from the surface. Each layer is worked out when it is
    first asked for, and the sums skip layers that are switched off at every point. As `Path`
    gives a system's own kind of path, this gives the subclass that the formulas name.
    """

    def __new__(
        cls, parameters: Parameters, light: Vector, view: Vector, formulas: Formulas = SPEC
    ) -> "Shading":
        return super().__new__(formulas.shading() if formulas.shading else cls)

    def __init__(
        self, parameters: Parameters, light: Vector, view: Vector, formulas: Formulas = SPEC
    ) -> None:
        self.p, self.light, self.view, self.formulas = parameters, light, view, formulas

    @cached_property
    def brdf(self) -> Vector:
        """Every lobe, without a cosine."""
        if self.p.unlit:
            return np.zeros_like(self.base)
        if not np.any(self.p.clearcoat):
            return self.base
        return self.base * self.attenuation + self.clearcoat.brdf

    @cached_property
    def reflected(self) -> Vector:
        """Radiance under a directional light of intensity 1. Each lobe takes its own cosine."""
        if self.p.unlit:
            return self.brdf
        base = self.base * np.abs(self.angles.n_dot_l)
        if not np.any(self.p.clearcoat):
            return base
        return base * self.attenuation + self.clearcoat.brdf * np.abs(self.coat_angles.n_dot_l)

    @cached_property
    def angles(self) -> Angles:
        return Angles.between(self.p.normal, self.light, self.view)

    @cached_property
    def coat_angles(self) -> Angles:
        if self.p.clearcoat_normal is self.p.normal:
            return self.angles
        return Angles.between(self.p.clearcoat_normal, self.light, self.view)

    @cached_property
    def clearcoat(self) -> Lobe:
        p = self.p
        return coat_lobe(self.coat_angles, p.clearcoat, p.clearcoat_roughness, p.ior, self.formulas)

    @property
    def attenuation(self) -> Scalar:
        """What the coat leaves of the base."""
        return 1 - self.clearcoat.fresnel

    @cached_property
    def base(self) -> Vector:
        """Everything below the coat."""
        p = self.p
        base = self.diffuse + self.specular.brdf
        if np.any(p.transmission) or np.any(p.diffuse_transmission):
            base = base + self.transmitted
        if np.any(p.sheen_color):
            base = base * self.sheen_scale + self.sheen
        return base

    @cached_property
    def specular(self) -> Lobe:
        """The lobe that metal and dielectric share, so mixing them mixes their Fresnel terms."""
        return self.microfacets(self.p.roughness, self.fresnel)

    def microfacets(self, roughness: Scalar, fresnel: Vector) -> Lobe:
        """GGX about the base's normal, stretched by its anisotropy."""
        if not np.any(self.p.anisotropy):
            return ggx_lobe(self.angles, roughness, fresnel)
        distribution, visibility = self.stretched_terms(roughness)
        return Lobe(distribution, self.angles.reflects(visibility), fresnel)

    def stretched_terms(self, roughness: Scalar, **options: Any) -> tuple[Scalar, Scalar]:
        p = self.p
        directions = p.normal, p.anisotropy_direction, self.light, self.view
        return anisotropic_terms(*directions, roughness, p.anisotropy, **options)

    @cached_property
    def fresnel(self) -> Vector:
        p, angles = self.p, self.angles
        metal = self.filmed(schlick_fresnel(p.base_color, angles.v_dot_h), p.base_color, angles)
        return mix(self.dielectric_fresnel, metal, p.metallic)

    @cached_property
    def diffuse(self) -> Vector:
        """Lambert, for the light that the dielectric neither reflects nor transmits."""
        p = self.p
        share = (1 - p.metallic) * (1 - p.transmission) * (1 - p.diffuse_transmission) / math.pi
        return p.base_color * (self.entering * self.angles.reflects(share))

    @cached_property
    def entering(self) -> Scalar:
        """The share of light that passes the dielectric's surface."""
        return remainder(self.dielectric_fresnel)

    @cached_property
    def transmitted(self) -> Vector:
        """Light from behind a thin wall: a blurred image of it, or Lambert."""
        p = self.p
        mirrored = mirrored_angles(p.normal, self.light, self.view)
        lambert = mirrored.reflects(p.diffuse_transmission / math.pi)
        under = p.diffuse_transmission_color * (lambert * (1 - p.transmission))
        under = under + p.base_color * (self.btdf(mirrored) * p.transmission)
        return under * (self.leaving(mirrored) * (1 - p.metallic))

    def btdf(self, mirrored: Angles) -> Scalar:
        return thin_btdf(mirrored, self.p.roughness)

    def leaving(self, mirrored: Angles) -> Scalar:
        """The share of the light from behind that passes the dielectric's surface."""
        return remainder(self._dielectric_fresnel_at(mirrored))

    @cached_property
    def sheen(self) -> Vector:
        angles, alpha = self.angles, sheen.alpha_of(self.p.sheen_roughness)
        distribution = sheen.charlie_distribution(angles.n_dot_h, alpha)
        return self.p.sheen_color * angles.reflects(distribution * self.sheen_visibility(alpha))

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return sheen.charlie_visibility(self.angles.n_dot_l, self.angles.n_dot_v, alpha)

    @property
    def sheen_scale(self) -> Scalar:
        """What the sheen leaves of the layers below it."""
        return np.maximum(1 - max3(self.p.sheen_color) * self.sheen_albedo, 0.0)

    @property
    def sheen_albedo(self) -> Scalar:
        cosines = self.angles.n_dot_l, self.angles.n_dot_v
        return np.maximum(*(sheen.albedo(cosine, self.p.sheen_roughness) for cosine in cosines))

    @cached_property
    def dielectric_f0(self) -> Vector:
        return dielectric_f0(self.p.ior, self.p.specular_color)

    @cached_property
    def dielectric_fresnel(self) -> Vector:
        return self._dielectric_fresnel_at(self.angles)

    def _dielectric_fresnel_at(self, angles: Angles) -> Vector:
        bare = self.p.specular * schlick_fresnel(self.dielectric_f0, angles.v_dot_h)
        return self.filmed(bare, self.f0_under_film, angles)

    @property
    def f0_under_film(self) -> Vector:
        return self.dielectric_f0 * self.p.specular

    def filmed(self, fresnel: Vector, f0: Vector, angles: Angles) -> Vector:
        """`fresnel` with the iridescent film laid over it."""
        if not np.any(self.p.iridescence):
            return fresnel
        return mix(fresnel, self.film(f0, angles), self.film_weight)

    def film(self, f0: Vector, angles: Angles) -> Vector:
        return self.film_at(f0 + 1e-4, angles.v_dot_h)

    def film_at(self, f0: Vector, cosine: Scalar, **options: Any) -> Vector:
        p = self.p
        f0 = np.minimum(f0, 0.9999)  # an F0 of 1 is an infinite IOR
        return film_fresnel(f0, cosine, p.iridescence_ior, p.iridescence_thickness, **options)

    @property
    def film_weight(self) -> Scalar:
        return self.p.iridescence


def remainder(fresnel: Vector) -> Scalar:
    """What the strongest channel does not reflect, so that the layers below take no tint."""
    return np.maximum(1 - max3(fresnel), 0.0)
