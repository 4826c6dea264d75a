"""PlayCanvas 2.24.3: its GLB parser and StandardMaterial."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..brdf.algebra import Scalar, Vector, max3, saturate
from ..brdf.microfacet import Angles, Lobe
from .engine import Engine
from .loader import Misreads, uses
from .normal_maps import blends_normal_scale, reverses_bumps_behind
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
    def specular(self) -> Lobe:
        p, angles, f0 = self.p, self.angles, self.f0
        f90 = np.maximum((1 - p.roughness) ** 2 * max3(f0), f0)
        fresnel = self.filmed(schlick(f0, f90, angles.v_dot_h), f0, angles)
        if np.any(p.anisotropy):
            return self.microfacets(p.roughness, fresnel / math.pi)
        return _blinn_phong(angles, p.roughness, fresnel)

    @cached_property
    def clearcoat(self) -> Lobe:
        return _blinn_phong(self.coat_angles, self.p.clearcoat_roughness, self.coat_fresnel / 4)

    def sheen_visibility(self, alpha: Scalar) -> Scalar:
        return super().sheen_visibility(alpha) / math.pi


ENGINE = Engine(
    "playcanvas",
    "PlayCanvas",
    "2.24.3",
    PlayCanvasShading,
    (
        Misreads(
            "PlayCanvas squares the roughness of an anisotropic material",
            ("roughness", "anisotropy"),
            lambda material, _: uses(material, "KHR_materials_anisotropy"),
            lambda p, *_: replace(p, roughness=p.roughness * p.roughness),
        ),
        blends_normal_scale("PlayCanvas"),
        reverses_bumps_behind("PlayCanvas"),
    ),
    uv_sets=8,
    needs_tangents=True,
)
