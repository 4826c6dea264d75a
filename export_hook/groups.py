"""Makes every input of the glTF PBR group export exactly.

The stock exporter finds the textures, with their transforms and UV maps, through the Principled
BSDF inside the group. It misreads most numbers there, so this hook writes them all again.
"""

import base64
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from io_scene_gltf2.blender.exp.material import search_node_tree as stock
from io_scene_gltf2.blender.exp.material.texture_info import gather_texture_info
from io_scene_gltf2.io.com import gltf2_io
from io_scene_gltf2.io.com.gltf2_io_extensions import Extension
from io_scene_gltf2.io.exp.binary_data import BinaryData

from ..gltf.properties import PROPERTIES, Property
from ..nodes import idioms
from ..nodes.feeds import Feed, Port, read
from ..nodes.identity import is_gltf_pbr

_BLACK_PIXEL_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class GroupExport:
    """The exporter's user extension. One lives for one export."""

    def gather_material_hook(self, material: Any, blender_material: Any, settings: dict) -> None:
        tree = blender_material.node_tree
        if tree is None or "KHR_materials_unlit" in material.extensions:
            return
        shader = _Shader.around(tree, bpy.types.ShaderNodeBsdfPrincipled, "Base Color", settings)
        if shader is None:
            return
        _write_base(material, shader)
        _write_extensions(material, shader)
        _write_anisotropy_direction(material, shader)
        _write_normal_scales(material, shader)
        self._write_occlusion(material, shader)
        # An Emission node beside the group takes precedence in the exporter, and is left to it.
        if shader == _Shader.around(tree, bpy.types.ShaderNodeEmission, "Color", settings):
            _write_emission(material, shader)

    def gather_mesh_hook(self, mesh: Any, *arguments: Any) -> None:
        """A texture is invalid on a mesh without UVs, so such a mesh loses constant occlusion."""
        for primitive in mesh.primitives:
            material = primitive.material
            occlusion = material and material.occlusion_texture
            if (
                occlusion
                and occlusion.index is self._black
                and "TEXCOORD_0" not in primitive.attributes
            ):
                material.occlusion_texture = None
                arguments[-1]["log"].warning(f"{material.name}: Occlusion needs a UV map")

    def _write_occlusion(self, material: Any, shader: "_Shader") -> None:
        feed = shader.feed("occlusion")
        if material.occlusion_texture is not None:
            if (strength := idioms.occlusion_strength(feed)) is not None:
                material.occlusion_texture.strength = strength
        elif feed.constant is not None and feed.constant < 1 and shader.exports_images:
            # glTF has no occlusion factor, but a black texture gives 1 - strength.
            material.occlusion_texture = gltf2_io.MaterialOcclusionTextureInfoClass(
                None, None, self._black, strength=1 - max(feed.constant, 0.0), tex_coord=None
            )

    @cached_property
    def _black(self) -> Any:
        image = gltf2_io.Image(BinaryData(_BLACK_PIXEL_PNG), None, None, "image/png", "Black", None)
        return gltf2_io.Texture(None, None, None, None, source=image)


@dataclass(frozen=True)
class _Shader:
    """The glTF PBR node that a material is exported from."""

    tree: Any
    path: tuple[Any, ...]
    """The group nodes from the material's tree inwards. The last is the shader."""
    settings: dict

    @classmethod
    def around(cls, tree: Any, kind: type, socket: str, settings: dict) -> "_Shader | None":
        """The glTF PBR node that holds the exporter's choice among the nodes of one kind."""
        path = tuple((stock.get_node_socket(tree, kind, socket).group_path or ())[1:])
        return cls(tree, path, settings) if path and is_gltf_pbr(path[-1]) else None

    @property
    def exports_images(self) -> bool:
        return self.settings["gltf_image_format"] != "NONE"

    def port(self, field: str) -> Port:
        return Port(self.path[-1].inputs[PROPERTIES[field].label], self.path[:-1])

    def feed(self, field: str) -> Feed:
        return read(self.port(field))

    def stock_socket(self, port: Port) -> Any:
        return stock.NodeSocket(port.socket, [self.tree, *port.groups])

    def has_image(self, field: str) -> bool:
        return stock.has_image_node_from_socket(self.stock_socket(self.port(field)), self.settings)

    def factor(self, field: str) -> Any:
        """An input's factor. If glTF can hold nothing of what is linked, the socket's own value."""
        row, feed = PROPERTIES[field], self.feed(field)
        held = field == "base_color" or (row.texture and self.has_image(field))
        lost = feed.varying and not held
        value = np.resize(self.port(field).socket.default_value if lost else feed.factor, 3)
        if field == "ior" and value[0] == 0:
            return 0.0  # glTF's specular-glossiness mode
        # A bright emissive colour is not clipped: its excess goes into the strength.
        value = np.clip(value, row.minimum, None if field == "emissive_color" else row.maximum)
        return value.tolist() if row.is_color else float(value[0])


def _write_base(material: Any, shader: _Shader) -> None:
    alpha, cutoff = idioms.alpha_clip(shader.feed("alpha"))
    if cutoff is not None:
        material.alpha_mode, material.alpha_cutoff = "MASK", max(cutoff, 0.0)
    else:
        opaque = alpha.constant is not None and alpha.constant >= 1
        material.alpha_mode, material.alpha_cutoff = None if opaque else "BLEND", None
    pbr = material.pbr_metallic_roughness
    pbr.base_color_factor = [*shader.factor("base_color"), float(np.clip(alpha.factor[0], 0, 1))]
    pbr.metallic_factor, pbr.roughness_factor = map(shader.factor, ("metallic", "roughness"))


def _write_emission(material: Any, shader: _Shader) -> None:
    color, strength = np.array(shader.factor("emissive_color")), shader.factor("emissive_strength")
    excess = max(color.max(), 1.0)
    color, strength = color / excess, strength * excess
    if strength < 1 or not color.any():  # no extension is needed
        color, strength = color * strength, 1.0
    material.emissive_factor = color.tolist() if color.any() else None
    _set(material, PROPERTIES["emissive_strength"], float(strength))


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


def _write_extensions(material: Any, shader: _Shader) -> None:
    factors = {field: shader.factor(field) for field in _EXTENSION_FIELDS}
    for field, factor in factors.items():
        row = PROPERTIES[field]
        _set(
            material, row, factor if row.gate is None or np.any(factors[row.gate]) else row.default
        )
    if factors["ior"] != PROPERTIES["ior"].default:
        # The exporter deletes an IOR that has no other extension beside it.
        specular = PROPERTIES["specular"]
        _extension(material, specular).setdefault(specular.factor, specular.default)


def _write_anisotropy_direction(material: Any, shader: _Shader) -> None:
    row = PROPERTIES["anisotropy_direction"]
    rotation, texture = idioms.anisotropy_rotation(shader.feed(row.field))
    _set(material, row, rotation if shader.factor("anisotropy") else row.default)
    if texture and (info := _extension(material, row).get(row.texture)):
        # The image is in glTF's layout already, but the exporter took it for two grey maps.
        socket = shader.stock_socket(texture)
        info.index = gather_texture_info(socket, (socket,), shader.settings)[0].index


def _write_normal_scales(material: Any, shader: _Shader) -> None:
    coat = PROPERTIES["clearcoat_normal"]
    textures = {
        "normal": material.normal_texture,
        coat.field: _extension(material, coat).get(coat.texture),
    }
    for field, info in textures.items():
        if info and (scale := idioms.normal_scale(shader.feed(field))) is not None:
            info.scale = None if scale == 1 else scale


def _extension(material: Any, row: Property) -> dict:
    """The JSON of the extension that holds a property. The exporter drops empty ones."""
    return material.extensions.setdefault(row.owner, Extension(row.owner, {}, False)).extension


def _set(material: Any, row: Property, value: Any) -> None:
    extension = _extension(material, row)
    if np.array_equal(value, row.default):
        extension.pop(row.factor, None)
    else:
        extension[row.factor] = value
