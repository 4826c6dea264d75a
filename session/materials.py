"""From the names in a result to the materials of the open file."""

from collections import defaultdict

import bpy

from ..repair.into_scene import original_of
from ..verify.options import IGNORE_PROPERTY


def key_of(material: bpy.types.Material) -> str:
    """The name under which a material is listed: its original's, once it has been repaired."""
    return (original_of(material) or material).name_full


def by_key() -> dict[str, list[bpy.types.Material]]:
    """For each key, the repairs that are in use, and then the original."""
    families = defaultdict(list)
    for material in sorted(bpy.data.materials, key=lambda one: not original_of(one)):
        if material.users or not original_of(material):
            families[key_of(material)].append(material)
    return dict(families)


def named(name: str) -> bpy.types.Material | None:
    return next((material for material in bpy.data.materials if material.name_full == name), None)


def active() -> bpy.types.Material | None:
    obj = bpy.context.view_layer.objects.active
    return obj.active_material if obj else None


def names_for(material: bpy.types.Material) -> tuple[str, ...]:
    """All the materials that are listed under this one's key."""
    return tuple(one.name_full for one in by_key()[key_of(material)])


def store_ignored(block: bpy.types.ID, codes: set[str]) -> None:
    if codes:
        block[IGNORE_PROPERTY] = ",".join(sorted(codes))
    else:
        block.pop(IGNORE_PROPERTY, None)
