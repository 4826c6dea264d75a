"""Makes every input of the glTF PBR group export exactly.

The stock exporter finds the textures, with their transforms and UV maps, through the Principled
BSDF inside the group. It misreads most numbers there, so this hook writes them all again.
"""

from typing import Any

import bpy
import numpy as np
from io_scene_gltf2.io.com.gltf2_io import (
    MaterialNormalTextureInfoClass,
    MaterialOcclusionTextureInfoClass,
)

from ..brdf.principled import attenuation_color
from ..gltf.properties import PROPERTIES
from ..nodes import idioms
from ..nodes.color_spaces import in_rec709
from ..nodes.graph.feeds import Port, read
from ..nodes.inputs import input_of
from . import group_textures as textures
from .group_occlusion import OcclusionTextures
from .group_shader import GroupShader, extension_of, set_factor


class GroupExport:
    """The exporter's user extension. One lives for one export."""

    def __init__(self) -> None:
        self._pixels: dict[str, Any] = {}
        self._occlusion = OcclusionTextures()

    def gather_material_hook(self, material: Any, blender_material: Any, settings: dict) -> None:
        tree = blender_material.node_tree
        if tree is None or "KHR_materials_unlit" in material.extensions:
            return
        shader = GroupShader.around(
            tree, bpy.types.ShaderNodeBsdfPrincipled, "Base Color", settings
        )
        if shader is None:
            return
        _write_base(material, shader)
        _write_extensions(material, shader)
        _write_volume(material, shader)
        textures.write_anisotropy(material, shader)
        textures.write_channels(material, shader)
        textures.write_alpha(material, shader)
        textures.write_normal_scales(material, shader)
        self._write_occlusion(material, shader)
        self._write_tangent_space(material, shader)
        # An Emission node beside the group takes precedence in the exporter, and is left to it.
        if shader == GroupShader.around(tree, bpy.types.ShaderNodeEmission, "Color", settings):
            _write_emission(material, shader)

    def gather_mesh_hook(self, mesh: Any, blender_mesh: Any, *arguments: Any) -> None:
        self._occlusion.choose_uv_sets(mesh, blender_mesh)
        self._drop_pixels(mesh, arguments[-1]["log"])

    def _drop_pixels(self, mesh: Any, log: Any) -> None:
        """A texture is invalid on a mesh without UVs, so the hook's own are taken off again."""
        for primitive in mesh.primitives:
            material = primitive.material
            if material is None or "TEXCOORD_0" in primitive.attributes:
                continue
            for name, what in (
                ("occlusion_texture", "Occlusion"),
                ("normal_texture", "Anisotropy"),
            ):
                slot = getattr(material, name)
                if slot and slot.index in self._pixels.values():
                    setattr(material, name, None)
                    log.warning(f"{material.name}: {what} needs a UV map")

    def _write_occlusion(self, material: Any, shader: GroupShader) -> None:
        feed = shader.feed("occlusion")
        self._occlusion.write(material, shader)
        if material.occlusion_texture is not None:
            if (strength := idioms.faded_occlusion(feed)[1]) is not None:
                material.occlusion_texture.strength = strength
        elif feed.constant is not None and feed.constant < 1 and shader.exports_images:
            # glTF has no occlusion factor, but a black texture gives 1 - strength.
            black = self._pixel("Black", (0, 0, 0))
            material.occlusion_texture = MaterialOcclusionTextureInfoClass(
                None, None, black, strength=1 - max(feed.constant, 0.0), tex_coord=None
            )

    def _write_tangent_space(self, material: Any, shader: GroupShader) -> None:
        """Anisotropy and a coat normal map need exported tangents, or else a base normal map."""
        needed = shader.factor("anisotropy") or shader.has_image("clearcoat_normal")
        present = shader.settings["gltf_tangents"] or shader.has_image("normal")
        if needed and not present and shader.exports_images:
            flat = self._pixel("Flat", (0.5, 0.5, 1))
            material.normal_texture = MaterialNormalTextureInfoClass(
                None, None, flat, scale=0.0, tex_coord=None
            )

    def _pixel(self, name: str, color: tuple[float, ...]) -> Any:
        """A texture of one pixel, which all materials share."""
        if name not in self._pixels:
            self._pixels[name] = textures.new_texture(name, np.reshape(color, (3, 1, 1)))
        return self._pixels[name]


def _write_base(material: Any, shader: GroupShader) -> None:
    alpha, cutoff = idioms.alpha_clip(shader.feed("alpha"))
    if cutoff is not None:
        material.alpha_mode, material.alpha_cutoff = "MASK", max(cutoff, 0.0)
    else:
        opaque = alpha.constant is not None and alpha.constant >= 1
        material.alpha_mode, material.alpha_cutoff = None if opaque else "BLEND", None
    pbr = material.pbr_metallic_roughness
    pbr.base_color_factor = [*shader.factor("base_color"), float(np.clip(alpha.factor[0], 0, 1))]
    pbr.metallic_factor, pbr.roughness_factor = map(shader.factor, ("metallic", "roughness"))


def _write_emission(material: Any, shader: GroupShader) -> None:
    color, strength = np.array(shader.factor("emissive_color")), shader.factor("emissive_strength")
    excess = max(color.max(), 1.0)
    color, strength = color / excess, strength * excess
    if strength < 1 or not color.any():  # no extension is needed
        color, strength = color * strength, 1.0
    material.emissive_factor = color.tolist() if color.any() else None
    set_factor(material, PROPERTIES["emissive_strength"], float(strength))


def _write_volume(material: Any, shader: GroupShader) -> None:
    """The group gives the thickness, and a Volume Absorption on the output the attenuation."""
    if not (input_of(shader.path[-1], "thickness") and shader.factor("transmission")):
        return
    if not (thickness := shader.factor("thickness")):
        return
    material.extensions.pop(PROPERTIES["thickness"].owner, None)
    set_factor(material, PROPERTIES["thickness"], thickness)
    material.double_sided = None  # a viewer would tint the light at the back wall again
    output = shader.tree.get_output_node("CYCLES")
    volume = output and read(Port(output.inputs["Volume"])).source
    if volume and volume.socket.node.type == "VOLUME_ABSORPTION":
        color, density = volume.input("Color"), volume.input("Density").constant
        if density and density > 0 and not color.varying:
            through = attenuation_color(in_rec709(color.factor)).tolist()
            set_factor(material, PROPERTIES["attenuation_color"], through)
            set_factor(material, PROPERTIES["attenuation_distance"], 1 / density)


_EXTENSION_FIELDS = (
    "ior",
    "specular",
    "specular_color",
    "clearcoat",
    "clearcoat_roughness",
    "sheen_color",
    "sheen_roughness",
    "anisotropy",
    "transmission",
)


def _write_extensions(material: Any, shader: GroupShader) -> None:
    factors = {field: shader.factor(field) for field in _EXTENSION_FIELDS}
    for field, factor in factors.items():
        row = PROPERTIES[field]
        set_factor(
            material, row, factor if row.gate is None or np.any(factors[row.gate]) else row.default
        )
    if factors["ior"] != PROPERTIES["ior"].default:
        # The exporter deletes an IOR that has no other extension beside it.
        specular = PROPERTIES["specular"]
        extension_of(material, specular).setdefault(specular.factor, specular.default)
