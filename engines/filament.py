"""Filament 1.53.4 from npm: gltfio with its ready-made shaders. Native builds may differ."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..brdf.algebra import mix
from ..brdf.microfacet import Lobe, alpha_of, schlick_fresnel
from .engine import Engine
from .loader import Ignores, Misreads, uses
from .terms import RealTimeShading, fast_visibility, kelemen_lobe

_MIN_ROUGHNESS = 0.089


class FilamentShading(RealTimeShading):
    entering = 1.0

    @cached_property
    def specular(self) -> Lobe:
        p, angles = self.p, self.angles
        roughness = np.maximum(p.roughness, _MIN_ROUGHNESS)
        roughness = mix(roughness, np.maximum(roughness, p.clearcoat_roughness), p.clearcoat)
        lobe = self.microfacets(roughness, schlick_fresnel(self.f0, angles.v_dot_h))
        lobe = replace(lobe, visibility=fast_visibility(angles, alpha_of(roughness)))
        return self.with_multiple_scattering(lobe, self.f0, angles.n_dot_v, roughness)

    @cached_property
    def clearcoat(self) -> Lobe:
        roughness = np.maximum(self.p.clearcoat_roughness, _MIN_ROUGHNESS)
        return kelemen_lobe(self.coat_angles, roughness, self.coat_fresnel)


ENGINE = Engine(
    "filament",
    "Filament",
    "1.53.4",
    FilamentShading,
    (
        Ignores("Filament ignores anisotropy", "KHR_materials_anisotropy"),
        Ignores("Filament ignores a thin film", "KHR_materials_iridescence"),
        Ignores("Filament ignores diffuse transmission", "KHR_materials_diffuse_transmission"),
        Misreads(
            "Filament applies the emission strength twice",
            ("emissive_strength", "emissive_color"),
            lambda material, _: uses(material, "KHR_materials_emissive_strength"),
            lambda p, *_: replace(p, emissive_strength=p.emissive_strength**2),
        ),
    ),
    uv_sets=2,
    rotates_textures=False,
    reads_webp=False,
)
