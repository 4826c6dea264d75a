"""Puts additions into the open file, all of them or none."""

from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

import bpy

from ...contents import record
from ...nodes.color_spaces import encoding_of
from ..edits import Image
from . import layers, marks, slots
from .additions import Additions, Assignment, MaterialCopy, changed_meanwhile
from .images import new_image
from .marks import MADE, OWN_SLOTS, by_name, is_local, original_of
from .restoring import take_back, wearers_of
from .unedited import is_untouched
from .wiring import wire

_FORMATS = {"image/png": "PNG", "image/jpeg": "JPEG", "image/webp": "WEBP"}


def apply_at_once(additions: Additions) -> dict[str, str]:
    """Returns the original's `name_full` for the name of each new material."""
    made: dict[str, str] = {}
    for _ in apply(additions, made):
        pass
    return made


def apply(additions: Additions, made: dict[str, str] | None = None) -> Generator[float, None, None]:
    """Yields the share that is done. An error, or closing it early, undoes every step.

    Meshes must not be in Edit Mode. `made` gains what `apply_at_once` returns.
    """
    materials, objects = by_name(bpy.data.materials), by_name(bpy.data.objects)
    wanted = list(dict.fromkeys(one.material for one in additions.assignments))
    _require([*(copy.original for copy in wanted), *additions.at_export], materials)
    _require([one.object for one in additions.assignments], objects)
    superseded = [materials[name] for name in additions.superseded if name in materials]
    if edited := [material.name for material in superseded if not is_untouched(material)]:
        raise changed_meanwhile(edited[0])
    wearers, images = wearers_of(superseded), {}

    with ExitStack() as undo:

        @cache
        def image_for(image: Image, is_color: bool) -> Any:
            if own := _own_image(image, is_color):
                return own
            new = new_image(image.name, image.data, is_color)
            undo.callback(bpy.data.images.remove, new)
            new.file_format = _FORMATS[image.mime_type]
            images[new] = image.name
            return new

        copies = {}
        for copy in wanted:
            copies[copy] = materials[copy.original].copy()
            undo.callback(_remove, copies[copy])
            copies[copy].asset_clear()
            copies[copy].use_fake_user = False
            marks.unmark(copies[copy])
            wire(copies[copy], copy, image_for)
            yield 0.9 * len(copies) / len(wanted)

        meshes = by_name(bpy.data.meshes)
        for layer in dict.fromkeys(x for one in additions.assignments for x in one.layers):
            _require([layer.mesh], meshes)
            undo.callback(layers.write(meshes[layer.mesh], layer))
            yield 0.9
        _assign(additions.assignments, copies, superseded, undo)
        undo.pop_all()

    for copy, material in copies.items():
        marks.point_to_original(material, materials[copy.original])
    take_back(superseded, wearers)
    for image, name in images.items():  # only now are their names free
        image.name = name
        record(image)
    names = _names(additions.assignments, materials, objects)
    for copy, material in copies.items():
        material.name = names[copy]
        marks.mark_as_repair(material, materials[copy.original])
        if made is not None:
            made[material.name] = copy.original
    for state in (False, True):
        named = (materials[name] for name, at in additions.at_export.items() if at == state)
        marks.set_marked(named, state)


def _names(
    assignments: Sequence[Assignment], materials: dict[str, Any], objects: dict[str, Any]
) -> dict[MaterialCopy, str]:
    """Several copies of one material are told apart by their first objects."""
    first = {one.material: objects[one.object].name for one in reversed(assignments)}
    counts = Counter(copy.original for copy in first)
    return {
        copy: f"{materials[copy.original].name} ({name if counts[copy.original] > 1 else 'glTF'})"
        for copy, name in first.items()
    }


def _assign(
    assignments: Sequence[Assignment],
    copies: dict[MaterialCopy, Any],
    superseded: list[Any],
    undo: ExitStack,
) -> None:
    """A mesh's slot takes a copy only if all its objects do. Otherwise each object's own does."""
    objects, users = by_name(bpy.data.objects), slots.users_of_data()
    earlier = {material: original_of(material).name_full for material in superseded}
    takers = defaultdict(set)
    for one in assignments:
        takers[objects[one.object].data, one.slot, one.material].add(objects[one.object])

    sharing = {
        (data, index): {obj for obj in users[data] if _link(obj, index) == "DATA"}
        for data, index in {key[:2] for key in takers}
    }

    def change(owner: Any, name: str, value: Any) -> None:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    for (data, index, copy), group in takers.items():

        def is_replaced(material: Any, copy: MaterialCopy = copy) -> bool:
            return bool(material) and earlier.get(material, material.name_full) == copy.original

        variants = [
            (e, key) for e, key in slots.variant_pointers(data, index) if is_replaced(e[key])
        ]
        wearing = [obj for obj in group if is_replaced(obj.material_slots[index].material)]
        if not variants and len(wearing) < len(group):
            raise changed_meanwhile(min(obj.name for obj in group.difference(wearing)))
        for entry, key in variants:
            undo.callback(entry.__setitem__, key, entry[key])
            entry[key] = copies[copy]
        is_shared = is_local(data) and sharing[data, index] <= group
        for obj in wearing:
            slot = obj.material_slots[index]
            if slot.link == "DATA" and not is_shared:
                own = list(obj.get(OWN_SLOTS, ()))
                undo.callback(_set_own_slots, obj, own)
                _set_own_slots(obj, [*own, index])
                change(slot, "link", "OBJECT")
            change(slot, "material", copies[copy])


def _link(obj: Any, index: int) -> str:
    if index >= len(obj.material_slots):
        raise changed_meanwhile(obj.name)
    return obj.material_slots[index].link


def _set_own_slots(obj: Any, indices: list[int]) -> None:
    obj[OWN_SLOTS] = indices
    if not indices:
        del obj[OWN_SLOTS]


def _own_image(image: Image, is_color: bool) -> Any:
    """The user's own image with these pixels, if Blender reads it as glTF would."""
    own = image.source and by_name(bpy.data.images).get(image.source)
    return own if own and encoding_of(own) == ("srgb" if is_color else "data") else None


def _remove(material: Any) -> None:
    groups = {node.node_tree for node in material.node_tree.nodes if node.type == "GROUP"}
    bpy.data.materials.remove(material)
    bpy.data.batch_remove([g for g in groups if g and MADE in g and not g.users])


def _require(names: Sequence[str], blocks: dict[str, Any]) -> None:
    if missing := set(names) - blocks.keys():
        raise changed_meanwhile(min(missing))
