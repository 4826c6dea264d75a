"""Exports the occlusion texture of a glTF PBR material.

The stock exporter would find it only under a name that costs the material its other values.
"""

import copy
from typing import Any

import numpy as np
from io_scene_gltf2.blender.exp.material.texture_info import (
    gather_material_occlusion_texture_info_class,
)

from ..nodes import idioms
from .group_shader import GroupShader
from .group_textures import new_texture, texels


class OcclusionTextures:
    def __init__(self) -> None:
        self._on_other_sets: dict[tuple[Any, int], Any] = {}

    def write(self, material: Any, shader: GroupShader) -> None:
        if material.occlusion_texture or not shader.has_image("occlusion"):
            return
        socket = shader.stock_socket(shader.port("occlusion"))
        slot, uv_map, *_ = gather_material_occlusion_texture_info_class(
            socket, (socket,), shader.settings
        )
        if slot is None:
            return
        source = idioms.image_channel(idioms.faded_occlusion(shader.feed("occlusion"))[0])
        if source and source[1] not in ("Color", "Red"):
            values = texels(*source, tuple(source[0].size)[::-1]).clip(0, 1)
            slot.index = new_texture("Occlusion", np.stack([values] * 3), slot.index.sampler)
        slot.uv_map = uv_map.get("value", "")  # the exporter copies this along, and skips it
        material.occlusion_texture = slot

    def choose_uv_sets(self, mesh: Any, blender_mesh: Any) -> None:
        """A UV map's number depends on the mesh, so a material may need a copy for each."""
        for primitive in mesh.primitives:
            primitive.material = self._for_mesh(primitive.material, blender_mesh)
            variants = (primitive.extensions or {}).get("KHR_materials_variants")
            for mapping in variants.extension["mappings"] if variants else ():
                mapping["material"] = self._for_mesh(mapping["material"], blender_mesh)

    def _for_mesh(self, material: Any, blender_mesh: Any) -> Any:
        name = getattr(material and material.occlusion_texture, "uv_map", None)
        layers = getattr(blender_mesh, "uv_layers", ())
        if name is None or not layers:
            return material
        rendered = next(number for number, layer in enumerate(layers) if layer.active_render)
        number = layers.find(name) if name in layers else rendered
        if number and (material, number) not in self._on_other_sets:
            other = self._on_other_sets[material, number] = copy.copy(material)
            other.occlusion_texture = copy.copy(material.occlusion_texture)
            other.occlusion_texture.tex_coord = number
        return self._on_other_sets.get((material, number), material)
