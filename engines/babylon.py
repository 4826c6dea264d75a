"""Babylon.js 9.33.1: its glTF loader and PBRMaterial."""

from functools import cached_property

import numpy as np

from ..brdf.algebra import Scalar, Vector
from ..brdf.microfacet import Lobe
from .engine import Engine
from .terms import RealTimeShading, kelemen_lobe, schlick


def _floored(roughness: Scalar) -> Scalar:
    """α is r² + 0.0005."""
    return np.sqrt(roughness * roughness + 0.0005)


class BabylonShading(RealTimeShading):
    @cached_property
    def _filmed_f0(self) -> Vector:
        return self.filmed(self.f0, self.f0, self.angles)

    @cached_property
    def fresnel(self) -> Vector:
        bare = schlick(self.f0, self.p.specular, self.angles.v_dot_h)
        return self.filmed(bare, self._filmed_f0, self.angles)

    @cached_property
    def specular(self) -> Lobe:
        roughness = self.p.roughness
        lobe = self.microfacets(_floored(roughness), self.fresnel)
        return self.with_multiple_scattering(lobe, self._filmed_f0, self.angles.n_dot_v, roughness)

    @cached_property
    def entering(self) -> Vector:
        return 1 - self.f0_under_film

    @cached_property
    def clearcoat(self) -> Lobe:
        """Its multiple scattering takes the F0 of the base."""
        angles, roughness = self.coat_angles, self.p.clearcoat_roughness
        lobe = kelemen_lobe(angles, _floored(roughness), self.coat_fresnel)
        return self.with_multiple_scattering(lobe, self._filmed_f0, angles.n_dot_v, roughness)

    @property
    def attenuation(self) -> Scalar:
        return 1 - self.coat_fresnel


ENGINE = Engine(
    "babylon",
    "Babylon.js",
    "9.33.1",
    BabylonShading,
    uv_sets=6,
    needs_tangents=True,
)
