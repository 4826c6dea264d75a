"""Finds the repairs that Fix may make again."""

from typing import Any

import bpy

from ...verify.options import VerifyOptions
from .marks import original_of
from .restoring import wearers_of
from .stand_ins import any_stand_in
from .unedited import is_untouched


def earlier_repairs(options: VerifyOptions) -> dict[str, str]:
    """The repairs that are to be made again, with the original of each.

    One that has been edited since is the user's own material, and is taken as it stands.
    """
    found = set(filter(is_untouched, bpy.data.materials))
    untouched = [m for m in bpy.data.materials if m in found and original_of(m) not in found]
    objects: dict[Any, list[Any]] = {material: [] for material in untouched}
    for users in wearers_of(untouched).values():
        for obj in users:
            for slot in obj.material_slots:
                objects.get(slot.material, []).append(obj)

    def is_chosen(material: Any) -> bool:
        names = {material.name_full, original_of(material).name_full}
        if options.materials is not None and names.isdisjoint(options.materials):
            return False
        wearers = {obj.name_full for obj in objects[material]}
        is_within = options.objects is None or (bool(wearers) and wearers <= set(options.objects))
        return is_within and not any_stand_in(objects[material])

    return {m.name_full: original_of(m).name_full for m in untouched if is_chosen(m)}
