"""Filament 1.53.4 from npm: gltfio with its ready-made shaders. Native builds may differ."""

from dataclasses import fields, replace
from functools import cached_property

import numpy as np
import pygltflib

from ..brdf.algebra import mix
from ..brdf.material import dielectric_f0
from ..brdf.microfacet import Lobe, alpha_of, f0_of, schlick_fresnel
from ..brdf.parameters import Parameters
from ..gltf import images
from ..gltf.extensions import INSTANCING, VISIBILITY
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from ..gltf.surface import Points
from ..gltf.textures import Texture
from .engine import Engine
from .loader import (
    ANISOTROPY,
    COAT,
    DIFFUSE_TRANSMISSION,
    EMISSIVE_STRENGTH,
    FILM,
    IOR,
    KEEPS_STATED_UV_SETS,
    SHEEN,
    SPECULAR,
    TRANSMISSION,
    TURNS_FIRST,
    VOLUME,
    Ignores,
    Misreads,
    Remaps,
    Textures,
    at_defaults,
    fields_of,
    in_use,
    specified,
    uses,
)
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


def _two_uv_sets(maps: Textures) -> Textures:
    """The table of properties has the maps in the order in which they claim a set."""
    kept = list(dict.fromkeys(texture.tex_coord for texture in maps.values()))[:2]
    return {field: texture for field, texture in maps.items() if texture.tex_coord in kept}


class _Undecoded(Texture):
    def texels(self) -> np.ndarray:
        return np.zeros((1, 1, 4), np.uint8)


def _without_webp(maps: Textures) -> Textures:
    def loaded(texture: Texture) -> Texture:
        document = texture.document
        if "WebP" not in images.format_of(document, texture.image):
            return texture
        for entry in document.json["textures"]:
            webp = entry.get("extensions", {}).get("EXT_texture_webp", {})
            if webp.get("source") == texture.image and "source" in entry:  # it has a fallback
                return replace(texture, image=entry["source"])
        return _Undecoded(**{each.name: getattr(texture, each.name) for each in fields(texture)})

    return {field: loaded(texture) for field, texture in maps.items()}


def _has_no_shader(material: Material, primitive: Primitive) -> bool:
    if uses(material, COAT) or not uses(material, SHEEN):
        return False
    if uses(material, TRANSMISSION):
        return not specified(material).textures.keys().isdisjoint(fields_of(SHEEN))
    return uses(material, IOR) or material.alpha_mode != pygltflib.OPAQUE


def _has_tinted_sheen(material: Material, primitive: Primitive) -> bool:
    return uses(material, SHEEN) and "specular_color" in material.textures


def _untextured_tint(p: Parameters, material: Material, points: Points) -> Parameters:
    return replace(
        p, specular_color=np.array(material.factor("specular_color"), np.float32)[:, None]
    )


def _reflects_nothing(material: Material, primitive: Primitive) -> bool:
    if uses(material, COAT):
        return uses(material, SPECULAR)
    return not uses(material, SPECULAR) and any(
        uses(material, e) for e in (IOR, SHEEN, TRANSMISSION)
    )


def _has_two_normals(material: Material, primitive: Primitive) -> bool:
    maps = material.textures
    return uses(material, COAT) and ("normal" in maps or "clearcoat_normal" in maps)


def _avoids(p: Parameters) -> set[str]:
    if in_use(p, TRANSMISSION):
        return {COAT, SHEEN}
    if in_use(p, COAT):
        return {IOR, SPECULAR, SHEEN}
    return {SHEEN} if (p.alpha < 1).any() else set()


def _compensate(p: Parameters, typical: Parameters) -> Parameters:
    p = replace(p, emissive_strength=np.sqrt(p.emissive_strength))
    is_glass = in_use(typical, TRANSMISSION)
    if in_use(typical, IOR) and not is_glass:  # only glass needs its IOR
        color = dielectric_f0(p.ior, p.specular_color) / f0_of(Parameters().ior)
        return at_defaults(replace(p, specular_color=color), ["ior"])
    if (is_glass or in_use(typical, SHEEN)) and not in_use(typical, SPECULAR):
        return replace(p, specular=p.specular * 0.99)  # any other value than 1 writes the extension
    return p


ENGINE = Engine(
    "filament",
    "Filament",
    "1.53.4",
    FilamentShading,
    (
        Ignores("{engine} ignores anisotropy", ANISOTROPY),
        Ignores("{engine} ignores a thin film", FILM),
        Ignores("{engine} ignores diffuse transmission", DIFFUSE_TRANSMISSION),
        Ignores("{engine} ignores the IOR under a coat", IOR, beside=COAT),
        Ignores("{engine} ignores sheen under a coat", SHEEN, beside=COAT),
        Ignores("{engine} draws coated glass opaque", TRANSMISSION, beside=COAT),
        Ignores("{engine} ignores a volume under a coat", VOLUME, beside=COAT),
        Ignores("{engine} ignores sheen on glass", SHEEN, beside=TRANSMISSION),
        KEEPS_STATED_UV_SETS,
        Remaps("{engine} drops a texture that needs a third UV map", _two_uv_sets),
        Remaps(
            "{engine} cannot decode WebP, and draws black or stray colours in its place",
            _without_webp,
        ),
        TURNS_FIRST,
        Misreads(
            "{engine} gives a coat the normal of the base",
            ("clearcoat_normal", "normal"),
            _has_two_normals,
            lambda p, *_: replace(p, clearcoat_normal=p.normal),
        ),
        Misreads(
            "{engine} applies the emission strength twice",
            ("emissive_strength", "emissive_color"),
            lambda material, _: uses(material, EMISSIVE_STRENGTH),
            lambda p, *_: replace(p, emissive_strength=p.emissive_strength**2),
        ),
        Misreads(
            "{engine} draws no highlight on a material that has an IOR, sheen or transmission but "
            "no specular level, or both a coat and a specular level",
            ("specular", "specular_color", "ior"),
            _reflects_nothing,
            lambda p, *_: replace(p, specular=np.zeros(1, np.float32)),
        ),
        Misreads(
            "{engine} ignores a map of the specular tint beside sheen",
            ("specular_color",),
            _has_tinted_sheen,
            _untextured_tint,
        ),
        Misreads(
            "{engine} crashes on a file that has sheen together with an IOR, alpha or glass",
            ("sheen_color", "alpha"),
            _has_no_shader,
            lambda p, *_: replace(p, alpha=np.zeros(1, np.float32)),
        ),
    ),
    coat_dims_emission=False,
    lacks=frozenset({INSTANCING, VISIBILITY, "EXT_texture_avif", "KHR_meshopt_compression"}),
    plays_pointers=False,
    uv_sets=2,
    rotates_textures=False,
    reads_webp=False,
    avoids=_avoids,
    compensate=_compensate,
)
