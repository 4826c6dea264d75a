"""Tells whether modifiers make the same faces with a repair as with its original."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import bpy

from .marks import original_of
from .slots import worn_by

_CHOOSY = ("BOOLEAN", "NODES")

Shapes = dict[str, Counter[str | None]]
"""For each object, how many faces of each material its modifiers make, with their instances."""


def choosy_objects() -> list[Any]:
    """Those whose modifiers can tell one material from another."""
    return [obj for obj in bpy.data.objects if any(m.type in _CHOOSY for m in obj.modifiers)]


def shapes() -> Shapes:
    """A repair counts as its original."""
    found: Shapes = {obj.name_full: Counter() for obj in choosy_objects()}
    counted: dict[tuple[int, Any], Counter[str | None]] = {}
    for placed in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, top = placed.object, (placed.parent or placed.object).original.name_full
        if obj.type == "MESH" and top in found:
            if (key := (obj.data.as_pointer(), obj.original)) not in counted:
                counted[key] = _faces(obj)
            found[top] += counted[key]
    return found


def _faces(obj: Any) -> Counter[str | None]:
    names = [one and (original_of(one) or one).name_full for one in worn_by(obj) or [None]]
    indices = [0] * len(obj.data.polygons)
    obj.data.polygons.foreach_get("material_index", indices)
    faces: Counter[str | None] = Counter()
    for index, count in Counter(indices).items():
        faces[names[min(index, len(names) - 1)]] += count
    return faces


def reshaping(before: Shapes, after: Shapes) -> Iterator[tuple[str, str]]:
    """Each material that an object which has changed its shape depends on, and that object."""
    uses: Mapping[Any, set[Any]] = _uses() if before != after else {}
    for obj in bpy.data.objects:
        if before.get(obj.name_full) != after.get(obj.name_full):
            reached = [obj]
            for block in reached:
                reached += uses.get(block, set()).difference(reached)
            yield from ((b.name_full, obj.name) for b in reached if b.id_type == "MATERIAL")


def _uses() -> dict[Any, set[Any]]:
    uses: dict[Any, set[Any]] = {}
    for block, users in bpy.data.user_map().items():
        for user in (user for user in users if user.id_type != "SCENE"):
            uses.setdefault(user, set()).add(block)
    return uses
