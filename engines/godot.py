"""Godot 4.6.3: GLTFDocument and StandardMaterial3D, drawn by the Forward+ renderer."""

from dataclasses import replace
from functools import cached_property

import pygltflib

from ..brdf.algebra import Scalar, Vector, mix
from ..brdf.microfacet import Lobe, alpha_of, schlick_fresnel
from ..gltf.textures import Sampler, Transform
from .engine import Engine
from .loader import (
    ANISOTROPY,
    COAT,
    DIFFUSE_TRANSMISSION,
    FILM,
    IOR,
    SHEEN,
    SPECULAR,
    TRANSMISSION,
    VOLUME,
    Ignores,
    Remaps,
    Textures,
)
from .normal_maps import blends_normal_scale, reverses_bumps_behind
from .terms import RealTimeShading, fast_visibility, ggx_albedo, schlick


def _schlick_visibility(n_dot_l: Scalar, n_dot_v: Scalar, alpha: Scalar) -> Scalar:
    return 0.25 / (mix(n_dot_l, 1.0, alpha / 2) * mix(n_dot_v, 1.0, alpha / 2))


class GodotShading(RealTimeShading):
    lobe_albedo = ggx_albedo(_schlick_visibility)

    @cached_property
    def specular(self) -> Lobe:
        angles, roughness = self.angles, self.p.roughness
        lobe = self.microfacets(roughness, schlick_fresnel(self.f0, angles.v_dot_h))
        lobe = replace(lobe, visibility=fast_visibility(angles, alpha_of(roughness)))
        return self.with_multiple_scattering(lobe, self.f0, angles.n_dot_v, roughness)

    @cached_property
    def entering(self) -> Vector:
        """Burley's diffuse (2012)."""
        angles = self.angles
        grazing = 0.5 + 2 * self.p.roughness * angles.v_dot_h * angles.v_dot_h
        return schlick(1.0, grazing, angles.n_dot_l) * schlick(1.0, grazing, angles.n_dot_v)


def _first_uv_set(maps: Textures) -> Textures:
    return {field: replace(texture, tex_coord=0) for field, texture in maps.items()}


def _unrotated(maps: Textures) -> Textures:
    return {f: replace(t, transform=replace(t.transform, rotation=0.0)) for f, t in maps.items()}


def _one_transform(maps: Textures) -> Textures:
    transform = maps["base_color"].transform if "base_color" in maps else Transform()
    return {field: replace(texture, transform=transform) for field, texture in maps.items()}


def _one_sampler(maps: Textures) -> Textures:
    sampler = maps["base_color"].sampler if "base_color" in maps else Sampler()
    return {field: replace(texture, sampler=sampler) for field, texture in maps.items()}


def _repeat_or_clamp(maps: Textures) -> Textures:
    def wrapped(sampler: Sampler) -> Sampler:
        repeats = sampler.wrap[1] == pygltflib.REPEAT  # V decides for both axes
        mode = pygltflib.REPEAT if repeats else pygltflib.CLAMP_TO_EDGE
        return replace(sampler, wrap=(mode, mode))

    return {f: replace(texture, sampler=wrapped(texture.sampler)) for f, texture in maps.items()}


FIRST_UV_SET = Remaps("Godot reads only the first UV map", _first_uv_set)

ENGINE = Engine(
    "godot",
    "Godot",
    "4.6.3",
    GodotShading,
    (
        Ignores("Godot ignores the IOR", IOR),
        Ignores("Godot ignores the specular level and tint", SPECULAR),
        Ignores("Godot ignores the coat", COAT),
        Ignores("Godot ignores sheen", SHEEN),
        Ignores("Godot ignores anisotropy", ANISOTROPY),
        Ignores("Godot ignores a thin film", FILM),
        Ignores("Godot ignores transmission, and draws glass opaque", TRANSMISSION),
        Ignores("Godot ignores diffuse transmission", DIFFUSE_TRANSMISSION),
        Ignores("Godot ignores volumes", VOLUME),
        FIRST_UV_SET,
        Remaps("Godot ignores the rotation of a texture", _unrotated),
        Remaps("Godot places every texture as it does the base colour's", _one_transform),
        Remaps(
            "Godot repeats and filters every texture as it does the base colour's", _one_sampler
        ),
        Remaps("Godot cannot mirror a texture, or repeat it along one axis only", _repeat_or_clamp),
        blends_normal_scale("Godot"),
        reverses_bumps_behind("Godot"),
    ),
    lacks=frozenset(
        {
            "EXT_mesh_gpu_instancing",
            "EXT_meshopt_compression",
            "EXT_texture_avif",
            "KHR_draco_mesh_compression",
            "KHR_mesh_quantization",
            "KHR_meshopt_compression",
        }
    ),
    uv_sets=1,
    shares_lookup=True,
    rotates_textures=False,
    scales_normals=False,
)
