"""Where meshes and objects wear their materials."""

from collections import defaultdict
from typing import Any

import bpy

from ...exporter.variants import material_pointers
from .marks import OWN_SLOTS, is_local, original_of


def users_of_data() -> dict[Any, list[Any]]:
    """The objects of each mesh, curve or text."""
    users = defaultdict(list)
    for obj in bpy.data.objects:
        if hasattr(obj.data, "materials"):
            users[obj.data].append(obj)
    return users


def variant_pointers(data: Any, slot: int) -> list[tuple[Any, str]]:
    pointers = material_pointers(data) if isinstance(data, bpy.types.Mesh) else []
    return [(entry, key) for entry, key in pointers if entry.get("material_slot_index", 0) == slot]


def worn_by(obj: Any) -> list[Any]:
    """The material in each slot of an object, or of an evaluated one."""
    return [slot.material and slot.material.original for slot in obj.material_slots]


def worn_in(data: Any, users: list[Any], slot: int) -> set[Any]:
    """Every material that the faces of one slot can have, on any object and in any variant."""
    own = [data.materials[slot], *(obj.material_slots[slot].material for obj in users)]
    return {*own, *(entry[key] for entry, key in variant_pointers(data, slot))} - {None}


def worn_on(data: Any, users: list[Any]) -> set[Any]:
    return set().union(*(worn_in(data, users, slot) for slot in range(len(data.materials))))


def hidden_material(obj: Any, index: int) -> Any:
    """What the object's own slot holds while the mesh's shows."""
    slot = obj.material_slots[index]
    if slot.link == "OBJECT":
        return None
    slot.link = "OBJECT"
    hidden, slot.link = slot.material, "DATA"
    return hidden


def release_slots(obj: Any) -> None:
    """Links the slots that a repair took over to the mesh again, if that changes no material."""
    if OWN_SLOTS not in obj or not is_local(obj):
        return
    slots, kept = obj.material_slots, []
    for index in (index for index in obj.pop(OWN_SLOTS) if index < len(slots)):
        material = slots[index].material
        if slots[index].link == "OBJECT" and material == obj.data.materials[index]:
            slots[index].material, slots[index].link = None, "DATA"
        elif material and original_of(material):
            kept.append(index)
    if kept:
        obj[OWN_SLOTS] = kept
