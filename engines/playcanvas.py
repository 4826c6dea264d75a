"""PlayCanvas 2.24.3: its GLB parser and StandardMaterial."""

import math
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import pygltflib

from ..brdf.algebra import Scalar, Vector, max3, saturate
from ..brdf.microfacet import Angles, Lobe
from ..brdf.parameters import Parameters
from ..gltf.extensions import VISIBILITY
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
from .engine import Engine
from .loader import (
    KEEPS_STATED_UV_SETS,
    SPECULAR,
    TRANSMISSION,
    Misreads,
    specified,
    uses,
)
from .normal_maps import BLENDS_NORMAL_SCALE, REVERSES_BUMPS_BEHIND, guesses_tangents
from .terms import RealTimeShading, schlick


def _blinn_phong(angles: Angles, roughness: Scalar, fresnel: Vector) -> Lobe:
    exponent = np.exp2(11 * (1 - roughness))
    distribution = saturate(angles.n_dot_h) ** exponent * (exponent + 2) / (2 * math.pi)
    return Lobe(distribution, angles.reflects(0.25), fresnel)


class PlayCanvasShading(RealTimeShading):
    entering = 1.0
    attenuation = 1.0  # the coat dims the base only under an environment
    sheen_albedo = 0.157

    @cached_property
    def reflected(self) -> Vector:
        """The coat takes the base's cosine."""
        return self.brdf * np.abs(self.angles.n_dot_l)

    @cached_property
    def specular(self) -> Lobe:
        p, angles, f0 = self.p, self.angles, self.f0
        f90 = np.maximum((1 - p.roughness) ** 2 * max3(f0), f0)
        fresnel = self.filmed(schlick(f0, f90, angles.v_dot_h), f0, angles)
        if np.any(p.anisotropy):
            return self.microfacets(p.roughness, fresnel / math.pi)
        return _blinn_phong(angles, p.roughness, fresnel)

    @cached_property
    def clearcoat(self) -> Lobe:
        """Over anisotropy, the coat is stretched too."""
        p, fresnel = self.p, self.coat_fresnel / 4
        if np.any(p.anisotropy):
            coat = replace(p, normal=p.clearcoat_normal)
            stretched = PlayCanvasShading(coat, self.light, self.view, self.formulas)
            return stretched.microfacets(p.clearcoat_roughness, fresnel / math.pi)
        return _blinn_phong(self.coat_angles, p.clearcoat_roughness, self.angles.reflects(fresnel))

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return super().sheen_visibility(alpha) / math.pi


def _roughness_to_the(power: float, p: Parameters) -> Parameters:
    return replace(
        p, roughness=p.roughness**power, clearcoat_roughness=p.clearcoat_roughness**power
    )


def _blends_glass(material: Material, primitive: Primitive) -> bool:
    return uses(material, TRANSMISSION) and material.alpha_mode == pygltflib.OPAQUE


def _unused_alpha(p: Parameters, material: Material, points: Points) -> Parameters:
    blended = copy(specified(material))
    blended.alpha_mode = pygltflib.BLEND
    return replace(p, alpha=blended.at(points).alpha)


ENGINE = Engine(
    "playcanvas",
    "PlayCanvas",
    "2.24.3",
    PlayCanvasShading,
    (
        KEEPS_STATED_UV_SETS,
        Misreads(
            "{engine} squares the roughness of an anisotropic material",
            ("roughness", "clearcoat_roughness"),
            lambda material, _: bool(material.factor("anisotropy")),
            lambda p, *_: _roughness_to_the(2, p),
        ),
        Misreads(
            "{engine} fades glass by the base colour's alpha, even if the material is opaque",
            ("alpha",),
            _blends_glass,
            _unused_alpha,
            advice="Save the image without its alpha channel.",
        ),
        Misreads(
            "{engine} multiplies vertex colours into the specular tint",
            ("specular_color",),
            lambda material, primitive: uses(material, SPECULAR) and primitive.has("COLOR_0"),
            lambda p, _, points: replace(p, specular_color=p.specular_color * points.color[:3]),
        ),
        BLENDS_NORMAL_SCALE,
        guesses_tangents(coat_has_own_frame=False),
        REVERSES_BUMPS_BEHIND,
    ),
    coat_dims_emission=False,
    lacks=frozenset({VISIBILITY, "EXT_texture_avif"}),
    plays_pointers=False,
    uv_sets=8,
    scales_normals=False,
    needs_tangents=True,
    compensate=lambda p, typical: _roughness_to_the(0.5, p) if typical.anisotropy.any() else p,
)
