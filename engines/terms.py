"""The shortcuts and additions to glTF's formulas that real-time engines have in common."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..brdf import sheen
from ..brdf.albedo import AlbedoTable
from ..brdf.algebra import TINY, Scalar, Vector, cross, mix, normalize, saturate
from ..brdf.clearcoat import COAT_IOR
from ..brdf.material import Shading
from ..brdf.microfacet import (
    Angles,
    Lobe,
    alpha_of,
    f0_of,
    ggx_distribution,
    schlick_fresnel,
    smith_visibility,
)
from ..brdf.quadrature import crowded_at_ends, gauss
from ..brdf.sky import VIEW, SkyShading, gathered

COAT_F0 = f0_of(COAT_IOR)


def schlick(f0: Any, f90: Any, cosine: Scalar) -> Any:
    """Schlick's curve, to any reflectance at grazing angles."""
    return mix(f0, f90, schlick_fresnel(0.0, cosine))


def fast_visibility(angles: Angles, alpha: Scalar) -> Scalar:
    """Height-correlated Smith without its square roots (Hammon 2017)."""
    light, view = np.abs(angles.n_dot_l), np.abs(angles.n_dot_v)
    return angles.reflects(0.5 / np.maximum(mix(2 * light * view, light + view, alpha), TINY))


def cloth_visibility(n_dot_l: Scalar, n_dot_v: Scalar, alpha: Scalar) -> Scalar:
    """Neubelt and Pettineo 2013. It is the same at every roughness."""
    n_dot_l, n_dot_v = np.abs(n_dot_l), np.abs(n_dot_v)
    return 0.25 / np.maximum(n_dot_l + n_dot_v - n_dot_l * n_dot_v, 1e-9)


def kelemen_lobe(angles: Angles, roughness: Scalar, fresnel: Scalar) -> Lobe:
    """GGX with the visibility 1 / (4 (V·H)²) (Kelemen and Szirmay-Kalos 2001)."""
    distribution = ggx_distribution(angles.n_dot_h, alpha_of(roughness), angles.sin2_h)
    visibility = 0.25 / np.maximum(angles.v_dot_h * angles.v_dot_h, TINY)
    return Lobe(distribution, angles.reflects(visibility), fresnel)


def ggx_albedo(visibility: Callable[[Scalar, Scalar, Scalar], Scalar]) -> AlbedoTable:
    """∫ D·V·N·L dω, as the mean of 4·V·N·L·V·H / N·H over half vectors drawn from D·N·H."""

    def integrate(cosines: np.ndarray, roughnesses: np.ndarray) -> np.ndarray:
        (shares, d_share), (turns, d_turn) = crowded_at_ends(32), gauss(12)
        alpha, n_dot_v = alpha_of(roughnesses)[:, None, None, None], cosines[:, None, None]
        n_dot_h = np.sqrt((1 - shares) / (1 + (alpha * alpha - 1) * shares))
        sines = np.sqrt((1 - n_dot_v**2) * (1 - n_dot_h**2))
        v_dot_h = n_dot_v * n_dot_h + sines * np.cos(math.pi * turns)[:, None]
        n_dot_l = np.maximum(2 * v_dot_h * n_dot_h - n_dot_v, 0)
        weight = 4 * visibility(n_dot_l, n_dot_v, alpha) * n_dot_l * saturate(v_dot_h) / n_dot_h
        return weight @ d_share @ d_turn

    return AlbedoTable(integrate)


smith_albedo = ggx_albedo(smith_visibility)
cloth_albedo = AlbedoTable(partial(sheen.integrate_albedo, visibility=cloth_visibility))


class RealTimeShading(Shading):
    """One F0 for metal and dielectric, cloth's visibility for sheen, and no lamp through glass."""

    lobe_albedo = smith_albedo

    @cached_property
    def f0(self) -> Vector:
        return mix(self.dielectric_f0 * self.p.specular, self.p.base_color, self.p.metallic)

    def with_multiple_scattering(
        self, lobe: Lobe, f0: Vector, cosine: Scalar, roughness: Scalar
    ) -> Lobe:
        """Gives back the light that one bounce between microfacets loses (Turquin 2019)."""
        albedo = np.maximum(self.lobe_albedo(cosine, roughness), 1e-3)
        return replace(lobe, fresnel=lobe.fresnel * (1 + f0 * (1 / albedo - 1)))

    @cached_property
    def coat_fresnel(self) -> Scalar:
        return self.p.clearcoat * schlick_fresnel(COAT_F0, self.angles.v_dot_h)

    def stretched_terms(self, roughness: Scalar, **options: Any) -> tuple[Scalar, Scalar]:
        """Its axes ignore the normal map. The coat's normal is the mesh's, unless it is mapped."""
        return super().stretched_terms(roughness, mesh_normal=self.p.clearcoat_normal)

    def film(self, f0: Vector, angles: Angles) -> Vector:
        return self.film_at(f0, angles.n_dot_v)

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return cloth_visibility(self.angles.n_dot_l, self.angles.n_dot_v, alpha)

    @property
    def sheen_albedo(self) -> Scalar:
        return cloth_albedo(self.angles.n_dot_v, self.p.sheen_roughness)

    def btdf(self, mirrored: Angles) -> Scalar:
        """Glass shows the picture behind it, in which there are no lamps."""
        return 0.0

    def leaving(self, mirrored: Angles) -> Scalar:
        return 1.0


class RealTimeSky(SkyShading):
    """Every engine looks its environment up once for a lobe, and traces no ray through glass."""

    def stretched(self) -> Scalar:
        """One round lobe about a normal that is bent towards the eye (McAuley 2015)."""
        p = self.p
        across = normalize(cross(p.normal, p.anisotropy_direction))
        bent = normalize(VIEW[..., None] - across * across[2])
        kept = (1 - p.anisotropy * (1 - p.roughness)) ** 4
        return gathered(normalize(mix(bent, p.normal, kept)), p.roughness)

    def refracted(self, behind: Vector) -> Vector:
        return behind
