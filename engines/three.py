"""three.js 0.188.0: GLTFLoader and MeshPhysicalMaterial."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..brdf.algebra import Scalar, Vector, mix, saturate
from ..brdf.clearcoat import coat_reflectance
from ..brdf.microfacet import Lobe, ggx_lobe
from ..brdf.parameters import Parameters
from ..gltf.extensions import VISIBILITY
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
from .engine import Engine
from .loader import (
    DIFFUSE_TRANSMISSION,
    Ignores,
    Misreads,
    too_many_uv_sets,
)
from .normal_maps import from_tangent_space, guesses_tangents, screen_axes, tangent_space
from .terms import COAT_F0, RealTimeShading

_UV_SETS = 4


def _schlick(f0: Any, cosine: Scalar, f90: Any = 1.0) -> Any:
    """With a spherical Gaussian for the fifth power (Karis 2013)."""
    return mix(f0, f90, np.exp2(-(5.55473 * cosine + 6.98316) * cosine))


class ThreeShading(RealTimeShading):
    min_roughness = 0.045

    @cached_property
    def f90(self) -> Scalar:
        return mix(self.p.specular, 1.0, self.p.metallic)

    @cached_property
    def fresnel(self) -> Vector:
        p, bare = self.p, _schlick(self.f0, self.angles.v_dot_h, self.f90)
        if not np.any(p.iridescence):
            return bare
        cosine = saturate(self.angles.n_dot_v)
        dielectric, metal = (
            self.film_at(f0, cosine, fresnel=_schlick) for f0 in (self.f0_under_film, p.base_color)
        )
        return mix(bare, mix(dielectric, metal, p.metallic), p.iridescence)

    @cached_property
    def specular(self) -> Lobe:
        roughness = np.maximum(self.p.roughness, self.min_roughness)
        lobe = self.microfacets(roughness, self.fresnel)
        return self.with_multiple_scattering(lobe, self.f0, self.angles.n_dot_v, roughness)

    @cached_property
    def entering(self) -> Vector:
        return 1 - _schlick(self.f0_under_film, self.angles.v_dot_h, self.f90)

    @cached_property
    def clearcoat(self) -> Lobe:
        roughness = np.maximum(self.p.clearcoat_roughness, self.min_roughness)
        fresnel = self.p.clearcoat * _schlick(COAT_F0, self.angles.v_dot_h)
        return ggx_lobe(self.coat_angles, roughness, fresnel)

    @property
    def attenuation(self) -> Scalar:
        p = self.p
        return 1 - coat_reflectance(p.clearcoat, self.coat_angles.n_dot_v, p.ior, self.formulas)

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return saturate(super().sheen_visibility(alpha))

    @property
    def sheen_albedo(self) -> Scalar:
        """Its own fit, at the lower of the light and the eye."""
        r, angles = self.p.sheen_roughness, self.angles
        slope = -1.9362 + 1.0678 * r + 0.4573 * r * r - 0.8469 / (r + 0.1)
        level = -0.6014 + 0.5538 * r - 0.467 * r * r - 0.1255 / (r + 0.1)
        return saturate(
            np.exp(slope * saturate(np.minimum(angles.n_dot_l, angles.n_dot_v)) + level)
        )


def _has_lone_coat_normal(material: Material, primitive: Primitive) -> bool:
    maps = material.textures
    keeps_tangents = "normal" in maps or material.factor("anisotropy")
    return primitive.has("TANGENT") and "clearcoat_normal" in maps and not keeps_tangents


def _invert_green(p: Parameters, material: Material, points: Points) -> Parameters:
    """It drops the file's tangents, but leaves out the flip that its own frame needs."""
    texture = material.textures["clearcoat_normal"]
    (x, y, z), _ = tangent_space(p.clearcoat_normal, points, texture.tex_coord)
    axes = screen_axes(points, texture)
    return replace(p, clearcoat_normal=from_tangent_space((x, -y, z), axes))


ENGINE = Engine(
    "three",
    "three.js",
    "0.188.0",
    ThreeShading,
    (
        Ignores("{engine} ignores diffuse transmission", DIFFUSE_TRANSMISSION),
        Misreads(
            "{engine} inverts the green of a coat's normal map unless the base has one too",
            ("clearcoat_normal",),
            _has_lone_coat_normal,
            _invert_green,
            advice="Give the base a normal map, even a flat one.",
        ),
        guesses_tangents(),
        too_many_uv_sets("{engine} cannot draw a material that needs a fifth UV map", _UV_SETS),
    ),
    lacks=frozenset({VISIBILITY}),
    plays_pointers=False,
    uv_sets=_UV_SETS,
    needs_tangents=True,
)
