"""The share of an even white sky that each layer of a material reflects.

Schlick's term is linear in (1 - V·H)⁵. So a lobe's reflectance is its albedo without Fresnel,
times the Fresnel term at the one cosine where that power takes its mean over the lobe. Albedo and
mean come from tables, and the Fresnel terms from `Shading`. For a rough thin film this is a
one-point estimate, and an anisotropic lobe counts as the isotropic one.
"""

import math
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from . import sheen
from .albedo import interpolate
from .algebra import Scalar, Vector, dot, max3, saturate, vector
from .clearcoat import coat_reflectance
from .formulas import SPEC, Formulas
from .integrals import diffuse_bias, split_sum_table
from .material import Shading
from .microfacet import alpha_of, schlick_fresnel
from .parameters import Parameters
from .quadrature import cosine_mean

_STEPS = np.linspace(0, 1, 257)
"""Where the tables are sampled, in roughness and in √(N·V)."""
_COSINES = np.maximum(_STEPS**2, 1e-4)
_ROUGHNESSES = np.sqrt(alpha_of(_STEPS))


class Reflectance:
    """∫ f·N·L dω at each point, towards `view` or, without one, averaged over all views.

    The layers have the names and meanings that they have in `Shading`.
    """

    def __init__(
        self, parameters: Parameters, view: Vector | None = None, formulas: Formulas = SPEC
    ) -> None:
        self.p, self.view, self.formulas = parameters, view, formulas

    @cached_property
    def specular(self) -> Vector:
        """The base's specular lobe, before the coat dims it."""
        p = self.p
        albedo, bias, _ = self._lobe(p.normal, p.roughness)
        fresnel = level_shading(p, _cosine_of(bias / albedo), self.formulas).specular.fresnel
        return fresnel * (albedo * self._facing(p.normal))

    @cached_property
    def clearcoat(self) -> Scalar:
        """The coat's lobe, with its weight."""
        albedo, fresnel = self._coat_over(self.p.clearcoat_roughness)
        return fresnel * (albedo * self._facing(self.p.clearcoat_normal))

    @cached_property
    def attenuation(self) -> Scalar:
        """What the coat leaves of a Lambertian base."""
        p = self.p
        if self.formulas.coat_fresnel_at_half:
            cosine = self._diffuse_cosine
        elif self.view is None:
            cosine = _cosine_of(np.float32(1 / 21))  # 2∫ (1 - μ)⁵ μ dμ
        else:
            cosine = dot(p.clearcoat_normal, self.view)
        return 1 - coat_reflectance(p.clearcoat, cosine, p.ior, self.formulas)

    @cached_property
    def diffuse(self) -> Vector:
        lambert = level_shading(self.p, self._diffuse_cosine, self.formulas).diffuse
        return lambert * math.pi * self._facing(self.p.normal)

    @cached_property
    def total(self) -> Vector:
        """Every reflecting layer. An estimate, as it multiplies the means of the layers."""
        p = self.p
        if p.unlit:
            return np.zeros_like(self.diffuse)
        _, taken = self._coat_over(p.roughness)
        base = self.diffuse * self.attenuation + self.specular * (1 - taken)
        if np.any(p.sheen_color):
            albedo = self._sheen_albedo * self._facing(p.normal)
            base = base * (1 - max3(p.sheen_color) * albedo)
            base = base + p.sheen_color * (albedo * self.attenuation)
        return base + self.clearcoat

    def _coat_over(self, roughness: Scalar) -> tuple[Scalar, Scalar]:
        """The albedo of a GGX lobe about the coat's normal, and the mean of c·F over that lobe."""
        p = self.p
        albedo, at_half, at_view = self._lobe(p.clearcoat_normal, roughness)
        cosine = _cosine_of((at_half if self.formulas.coat_fresnel_at_half else at_view) / albedo)
        return albedo, coat_reflectance(p.clearcoat, cosine, p.ior, self.formulas)

    @property
    def _sheen_albedo(self) -> Scalar:
        if self.view is not None:
            return sheen.albedo(dot(self.p.normal, self.view), self.p.sheen_roughness)
        cosines, weights = cosine_mean()
        means = sheen.albedo(cosines, _STEPS[:, None]) @ weights
        return _lookup(means.astype(np.float32), self.p.sheen_roughness)

    @cached_property
    def _diffuse_cosine(self) -> Scalar:
        if self.view is None:
            cosines, weights = cosine_mean()
            return _cosine_of(np.float32(diffuse_bias(cosines) @ weights))
        return _cosine_of(_lookup(_diffuse_table(), np.sqrt(self._n_dot_v(self.p.normal))))

    def _lobe(self, normal: Vector, roughness: Scalar) -> tuple[Scalar, Scalar, Scalar]:
        """A GGX lobe's albedo: plain, weighted by (1 - V·H)⁵, and weighted by (1 - N·V)⁵."""
        if self.view is None:
            albedo, at_half, at_view = _lookup(_mean_tables(), roughness)
            return albedo, at_half, at_view
        n_dot_v = self._n_dot_v(normal)
        albedo, at_half = _lookup(_directional_tables(), roughness, np.sqrt(n_dot_v))
        return albedo, at_half, albedo * schlick_fresnel(0.0, n_dot_v)

    def _n_dot_v(self, normal: Vector) -> Scalar:
        return saturate(dot(normal, self.view))

    def _facing(self, normal: Vector) -> Scalar:
        return self.view is None or self._n_dot_v(normal) > 0


def level_shading(p: Parameters, cosine: Scalar, formulas: Formulas) -> Shading:
    """The material on level ground, with light and eye mirrored at that cosine."""
    cosine = np.maximum(np.atleast_1d(cosine), 1e-4)  # on the horizon there is no half vector
    view = np.stack([np.sqrt(1 - cosine * cosine), np.zeros_like(cosine), cosine])
    level = replace(p, normal=vector(0, 0, 1), anisotropy=np.zeros(1, np.float32))
    return Shading(level, view * vector(-1, 1, 1), view, formulas)


def _cosine_of(power: Scalar) -> Scalar:
    """Inverts (1 - cosine)⁵."""
    return 1 - saturate(np.atleast_1d(power)) ** 0.2


@cache
def _directional_tables() -> np.ndarray:
    scale, bias = split_sum_table(_COSINES, _ROUGHNESSES)
    return np.array([scale + bias, bias], np.float32)


@cache
def _mean_tables() -> np.ndarray:
    cosines, weights = cosine_mean()
    scale, bias = split_sum_table(cosines, _ROUGHNESSES)
    tables = [scale + bias, bias, (scale + bias) * schlick_fresnel(0.0, cosines)]
    return (np.array(tables) @ weights).astype(np.float32)


@cache
def _diffuse_table() -> np.ndarray:
    return diffuse_bias(_COSINES).astype(np.float32)


def _lookup(table: np.ndarray, *coordinates: Scalar) -> np.ndarray:
    """In a table whose last axes are grids of `_STEPS`."""
    return interpolate(table, *(x * (len(_STEPS) - 1) for x in coordinates))
