"""Godot 4.7.2: GLTFDocument and StandardMaterial3D, drawn by the Forward+ renderer."""

from dataclasses import replace
from functools import cached_property
from itertools import dropwhile

import numpy as np
import pygltflib

from ..brdf.algebra import Scalar, Vector, mix
from ..brdf.color import linear_to_srgb, srgb_to_linear
from ..brdf.microfacet import Lobe, alpha_of, schlick_fresnel
from ..brdf.parameters import Parameters
from ..gltf.channels import Channel
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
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
    Misplays,
    Misreads,
    Remaps,
    Textures,
)
from .normal_maps import BLENDS_NORMAL_SCALE, REVERSES_BUMPS_BEHIND
from .terms import RealTimeShading, fast_visibility, ggx_albedo, schlick

_MAY_DIFFER = ("occlusion", "emissive_color")
_CLAIMING_ORDER = ("base_color", "roughness", "normal", *_MAY_DIFFER)
_COLOR_PATHS = ("pbrMetallicRoughness/baseColorFactor", "emissiveFactor")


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


def _one_uv_set(maps: Textures) -> Textures:
    """That of the base colour, or else of the first map that states one.

    The first of occlusion and emission to state another gets a second set.
    """
    stated = {f: maps[f].stated_tex_coord for f in _CLAIMING_ORDER if f in maps}
    if "base_color" in stated:
        stated["base_color"] = stated["base_color"] or 0
    claims = {field: index for field, index in stated.items() if index is not None}
    first = next(iter(claims.values()), 0)
    others = {f: claims[f] for f in _MAY_DIFFER if claims.get(f, first) != first}
    second = next(iter(others.values()), first)
    return {
        field: replace(texture, tex_coord=second if others.get(field) == second else first)
        for field, texture in maps.items()
    }


def _unrotated(maps: Textures) -> Textures:
    return {f: replace(t, transform=replace(t.transform, rotation=0.0)) for f, t in maps.items()}


def _one_transform(maps: Textures) -> Textures:
    """A map on the second set has none."""
    if (base := maps.get("base_color")) is None:
        return {field: replace(texture, transform=Transform()) for field, texture in maps.items()}
    return {
        field: replace(
            t, transform=base.transform if t.tex_coord == base.tex_coord else Transform()
        )
        for field, t in maps.items()
    }


def _one_sampler(maps: Textures) -> Textures:
    sampler = maps["base_color"].sampler if "base_color" in maps else Sampler()
    return {field: replace(texture, sampler=sampler) for field, texture in maps.items()}


def _repeat_or_clamp(maps: Textures) -> Textures:
    def wrapped(sampler: Sampler) -> Sampler:
        repeats = sampler.wrap[1] == pygltflib.REPEAT  # V decides for both axes
        mode = pygltflib.REPEAT if repeats else pygltflib.CLAMP_TO_EDGE
        return replace(sampler, wrap=(mode, mode))

    return {f: replace(texture, sampler=wrapped(texture.sampler)) for f, texture in maps.items()}


def _tinted_materials(document: Document) -> set[int | None]:
    """It turns vertex colours on for a material only after it has met some in the same mesh."""
    tinted: set[int | None] = set()
    for index in range(document.count("meshes")):
        parts = document.get("meshes", index, pygltflib.Mesh).primitives
        from_first = [*dropwhile(lambda part: "COLOR_0" not in part.attributes, parts)]
        tinted.update(part.material for part in from_first[1:])
    return tinted


def _drops_colors(material: Material, primitive: Primitive) -> bool:
    document = material.document
    return primitive.has("COLOR_0") and material.index not in document.once(
        _tinted_materials, lambda: _tinted_materials(document)
    )


def _uncolored(p: Parameters, material: Material, points: Points) -> Parameters:
    plain = Material.at(material, points.uncolored())
    return replace(p, base_color=plain.base_color, alpha=plain.alpha)


class _TakenForSrgb(Channel):
    def at(self, seconds: np.ndarray) -> np.ndarray:
        values = super().at(seconds)
        return np.vstack([srgb_to_linear(values[:3]), values[3:]])


def _encoded_keys(path: str, values: np.ndarray) -> np.ndarray:
    return np.vstack([linear_to_srgb(values[:3]), values[3:]]) if path in _COLOR_PATHS else values


ENGINE = Engine(
    "godot",
    "Godot",
    "4.7.2",
    GodotShading,
    (
        Ignores("{engine} ignores the IOR", IOR),
        Ignores("{engine} ignores the specular level and tint", SPECULAR),
        Ignores("{engine} ignores the coat", COAT),
        Ignores("{engine} ignores sheen", SHEEN),
        Ignores("{engine} ignores anisotropy", ANISOTROPY),
        Ignores("{engine} ignores a thin film", FILM),
        Ignores("{engine} ignores transmission, and draws glass opaque", TRANSMISSION),
        Ignores("{engine} ignores diffuse transmission", DIFFUSE_TRANSMISSION),
        Ignores("{engine} ignores volumes", VOLUME),
        Remaps("{engine} reads all of a material's textures through one UV map", _one_uv_set),
        Remaps("{engine} ignores the rotation of a texture", _unrotated),
        Remaps("{engine} places every texture as it does the base colour's", _one_transform),
        Remaps(
            "{engine} repeats and filters every texture as it does the base colour's", _one_sampler
        ),
        Remaps(
            "{engine} cannot mirror a texture, or repeat it along one axis only", _repeat_or_clamp
        ),
        Misreads(
            "{engine} ignores the vertex colours of a mesh's first material",
            ("base_color", "alpha"),
            _drops_colors,
            _uncolored,
            advice="In Godot, turn on the material's Vertex Color > Use as Albedo.",
        ),
        BLENDS_NORMAL_SCALE,
        REVERSES_BUMPS_BEHIND,
    ),
    lacks=frozenset(
        {
            INSTANCING,
            "EXT_meshopt_compression",
            "EXT_texture_avif",
            "KHR_draco_mesh_compression",
            "KHR_mesh_quantization",
            "KHR_meshopt_compression",
        }
    ),
    player=(
        Misplays(
            "{engine} ignores a channel that is a spline",
            lambda channel: channel.interpolation == "CUBICSPLINE",
        ),
        Misplays(
            "{engine} takes an animated colour for sRGB, which darkens it",
            lambda channel: channel.path in _COLOR_PATHS,
            lambda channel: _TakenForSrgb(**vars(channel)),
        ),
    ),
    uv_sets=1,
    shares_lookup=True,
    rotates_textures=False,
    scales_normals=False,
    reads_vertex_colors=False,
    compensate_keys=_encoded_keys,
)
