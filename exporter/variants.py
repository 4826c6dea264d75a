"""Material variants, which the exporter keeps in properties of its own.

It registers those only while a preference is on, so they are read here as they are stored.
"""

from typing import Any

import bpy

_NAMES = "gltf2_KHR_materials_variants_variants"
_MAPPINGS = "gltf2_variant_mesh_data"
_DEFAULTS = "gltf2_variant_default_materials"


def any_in_file() -> bool:
    return bool(_stored(bpy.data.scenes[0], _NAMES))


def turn_on() -> None:
    """From now on, an export also puts each slot's default material back into the scene."""
    preferences = bpy.context.preferences.addons["io_scene_gltf2"].preferences
    if not preferences.KHR_materials_variants_ui:
        preferences.KHR_materials_variants_ui = True


def has_variants(obj: Any) -> bool:
    return obj.type == "MESH" and bool(_stored(obj.data, _MAPPINGS))


def material_pointers(mesh: Any) -> list[tuple[Any, str]]:
    """Each stored entry that names a variant's or a slot's default material, and its key there."""
    return [
        (entry, key)
        for name, key in ((_MAPPINGS, "material"), (_DEFAULTS, "default_material"))
        for entry in _stored(mesh, name)
        if entry.get(key)
    ]


def _stored(block: Any, name: str) -> list[Any]:
    properties = block.bl_system_properties_get() if bpy.app.version >= (5, 0) else block
    return list(properties.get(name, ())) if properties is not None else []
