"""From the names in a result to the materials of the open file."""

from collections import defaultdict

import bpy

from ..errors import BrdfError
from ..repair.originals import original_of
from ..verify.options import IGNORE_PROPERTY, ignored_on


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


def set_ignored(key: str, code: str, ignore: bool) -> None:
    """Marks the original and its repairs alike, so that the choice outlasts Fix and Restore."""
    family = [material for material in bpy.data.materials if key_of(material) == key]
    editable = [material for material in family if material.is_editable]
    if not editable:
        raise BrdfError(f'"{key}" is linked: ignore the finding in its own file')
    for material in editable:
        codes = ignored_on(material) | {code} if ignore else ignored_on(material) - {code}
        if codes:
            material[IGNORE_PROPERTY] = ",".join(sorted(codes))
        else:
            material.pop(IGNORE_PROPERTY, None)
