"""Lists what the open file holds, before probing changes it."""

from typing import Any

import bpy

from .inventory import Inventory, ObjectInfo


def read_inventory() -> Inventory:
    in_scenes = {obj for scene in bpy.data.scenes for obj in scene.objects}
    instanced = {obj.instance_collection for obj in bpy.data.objects} - {None}
    return Inventory(
        {obj.name_full: _read_object(obj, obj in in_scenes) for obj in bpy.data.objects},
        {material.name_full: material.name for material in bpy.data.materials},
        {c.name_full: tuple(obj.name_full for obj in c.all_objects) for c in instanced},
        bpy.context.scene.frame_current,
    )


def _read_object(obj: Any, in_scene: bool) -> ObjectInfo:
    return ObjectInfo(
        obj.name,
        obj.type,
        _name(obj.data),
        _name(obj.parent),
        tuple(_name(slot.material) for slot in obj.material_slots),
        tuple(modifier.type for modifier in obj.modifiers),
        obj.instance_type,
        _name(obj.instance_collection),
        in_scene,
    )


def _name(block: Any) -> str | None:
    return None if block is None else block.name_full
