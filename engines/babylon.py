"""Babylon.js 9.33.1: its glTF loader and PBRMaterial."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..brdf.algebra import TINY, Scalar, Vector, mix
from ..brdf.clearcoat import COAT_IOR
from ..brdf.color import linear_to_srgb, srgb_to_linear
from ..brdf.microfacet import Angles, Lobe, sine_squared
from ..brdf.parameters import Parameters
from ..gltf.materials import Material
from ..gltf.surface import Points
from .engine import Engine
from .loader import Misplays, Misreads, too_many_uv_sets
from .normal_maps import guesses_tangents
from .terms import RealTimeShading, kelemen_lobe, schlick

_UV_SETS = 6


def _floored(roughness: Scalar) -> Scalar:
    """α is r² + 0.0005."""
    return np.sqrt(roughness * roughness + 0.0005)


class BabylonShading(RealTimeShading):
    def film(self, f0: Vector, angles: Angles) -> Vector:
        """The film lies under the coat, which bends the view."""
        outside = mix(1.0, COAT_IOR, self.p.clearcoat)
        cosine = np.sqrt(1 - sine_squared(angles.n_dot_v) / (outside * outside))
        return self.film_at(f0, cosine, outside=outside)

    @cached_property
    def _filmed_f0(self) -> Vector:
        return self.filmed(self.f0, self.f0, self.angles)

    @cached_property
    def fresnel(self) -> Vector:
        p, f0 = self.p, self._filmed_f0
        return mix(schlick(f0, p.specular, self.angles.v_dot_h), f0, p.iridescence)

    @cached_property
    def specular(self) -> Lobe:
        roughness = self.p.roughness
        lobe = self.microfacets(_floored(roughness), self.fresnel)
        return self.with_multiple_scattering(lobe, self._filmed_f0, self.angles.n_dot_v, roughness)

    @cached_property
    def entering(self) -> Vector:
        return 1 - self.f0_under_film

    @cached_property
    def transmitted(self) -> Vector:
        """Neither metal nor a coat stops it."""
        share = self.p.diffuse_transmission * (self.angles.n_dot_l < 0) / math.pi
        return self.p.diffuse_transmission_color * (share / np.maximum(self.attenuation, TINY))

    @cached_property
    def clearcoat(self) -> Lobe:
        """Its multiple scattering takes the F0 of the base."""
        angles, roughness = self.coat_angles, self.p.clearcoat_roughness
        lobe = kelemen_lobe(angles, _floored(roughness), self.coat_fresnel)
        return self.with_multiple_scattering(lobe, self._filmed_f0, angles.n_dot_v, roughness)

    @property
    def attenuation(self) -> Scalar:
        return 1 - self.coat_fresnel


def _decode_coat(p: Parameters, material: Material, points: Points) -> Parameters:
    factor = np.array(material.factor("clearcoat"), np.float32)
    return replace(p, clearcoat=factor * srgb_to_linear(p.clearcoat / np.maximum(factor, TINY)))


def _encode_coat(p: Parameters, typical: Parameters) -> Parameters:
    """For a map under a factor of 1."""
    return (
        replace(p, clearcoat=linear_to_srgb(p.clearcoat)) if np.ptp(typical.clearcoat) > 0.01 else p
    )


ENGINE = Engine(
    "babylon",
    "Babylon.js",
    "9.33.1",
    BabylonShading,
    (
        Misreads(
            "{engine} decodes the map of a coat's weight as sRGB, which thins the coat",
            ("clearcoat",),
            lambda material, _: "clearcoat" in material.textures,
            _decode_coat,
        ),
        guesses_tangents(),
        too_many_uv_sets("{engine} refuses a file that needs a seventh UV map", _UV_SETS),
    ),
    coat_dims_emission=False,
    lacks=frozenset({"KHR_meshopt_compression"}),
    uv_sets=_UV_SETS,
    needs_tangents=True,
    compensate=_encode_coat,
    player=(Misplays("{engine} ignores a moving cutoff", lambda one: one.path == "alphaCutoff"),),
)
