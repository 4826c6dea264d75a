"""The way back from a repair. Only what a repair made, and nobody has touched, is deleted."""

from collections.abc import Collection, Iterable
from typing import Any

import bpy

from ...contents import is_kept
from . import layers, marks, slots, stand_ins
from .marks import is_local, original_of
from .unedited import is_disposable, made_for


def restore(materials: Iterable[Any]) -> list[str]:
    """Puts the originals of repairs back, and stops repairing any of the materials at export.

    Returns the names of the repairs that may have been edited. They stay in the file as the user's.
    """
    materials = list(materials)
    repairs = [material for material in materials if original_of(material)]
    marks.set_marked([*materials, *map(original_of, repairs)], False)
    return take_back(repairs, wearers_of(repairs))


def wearers_of(materials: Collection[Any]) -> dict[Any, list[Any]]:
    """The meshes, curves and texts that wear any of them, with the objects of each."""
    wanted, users = set(materials), slots.users_of_data()
    found = {data: users[data] for data in (*users, *bpy.data.meshes)}
    return {data: own for data, own in found.items() if slots.worn_on(data, own) & wanted}


def take_back(repairs: Collection[Any], wearers: dict[Any, list[Any]]) -> list[str]:
    """`wearers` are those that had the repairs, whatever they have by now."""
    if not repairs:
        return []
    untouched = [material for material in repairs if is_disposable(material)]
    edited = [material for material in repairs if material not in untouched]
    names = layers.names_read_by(untouched)
    made = set().union(*(made_for(material.node_tree) for material in untouched))
    restored = set()
    for material in repairs:
        original = original_of(material)
        restored.add(original)
        for copy in marks.copies_of(material):
            marks.unmark(copy)
        fake_users = original.use_fake_user, material in edited
        material.user_remap(original)
        original.use_fake_user, material.use_fake_user = fake_users
        marks.unmark(material)
    bpy.data.batch_remove(untouched)

    objects = [obj for users in wearers.values() for obj in users]
    for obj in objects:
        slots.release_slots(obj)
    meshes = (data for data in wearers if isinstance(data, bpy.types.Mesh) and is_local(data))
    worn = {mesh: slots.worn_on(mesh, wearers[mesh]) for mesh in meshes}
    layers.release(worn, names, restored)
    stand_ins.put_back(objects)
    while unused := {block for block in made if not (block.users or is_kept(block))}:
        made -= unused
        bpy.data.batch_remove(unused)
    return [material.name for material in edited]
