"""From the names in a result to the materials of the open file."""

from collections import defaultdict

import bpy

from ..repair.into_scene import original_of
from ..verify.options import IGNORE_PROPERTY


def key_of(material: bpy.types.Material) -> str:
    """The name under which a material is listed: its original's, once it has been repaired."""
    return (original_of(material) or material).name_full


def by_key() -> dict[str, list[bpy.types.Material]]:
    """For each key, the materials that stand for it now: the repaired ones, or else itself."""
    repaired = defaultdict(list)
    plain = {}
    for material in bpy.data.materials:
        if original := original_of(material):
            if material.users:
                repaired[original.name_full].append(material)
        else:
            plain[material.name_full] = [material]
    return plain | repaired


def named(name: str) -> bpy.types.Material | None:
    return next((material for material in bpy.data.materials if material.name_full == name), None)


def active() -> bpy.types.Material | None:
    obj = bpy.context.view_layer.objects.active
    return obj.active_material if obj else None


def names_for(material: bpy.types.Material) -> tuple[str, ...]:
    """The materials that an export has in place of this one: its repairs, or else itself."""
    return tuple(one.name_full for one in by_key()[key_of(material)])


def family_of(key: str) -> list[bpy.types.Material]:
    """The original and its repairs. What is set on all of them outlasts Fix and Restore."""
    return [material for material in bpy.data.materials if key_of(material) == key]


def store_ignored(block: bpy.types.ID, codes: set[str]) -> None:
    if codes:
        block[IGNORE_PROPERTY] = ",".join(sorted(codes))
    else:
        block.pop(IGNORE_PROPERTY, None)
