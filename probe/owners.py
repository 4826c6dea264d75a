"""Finds the Blender objects behind the nodes of an exported file, by their names."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy

_GEOMETRY = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@dataclass(frozen=True)
class Owner:
    """What a scene must hold for one node's surface to be in it."""

    shown: frozenset[Any]
    holders: frozenset[Any]
    """Whose geometry it may be: one object, unless libraries share a name. Empty if unknown."""
    instancer: Any = None
    """The outermost object that instances it."""
    node: str = field(default="", compare=False)
    """The node's own name."""

    @classmethod
    def of(cls, obj: Any) -> "Owner":
        return cls(frozenset([obj]), frozenset([obj]))

    def wearing(self, material: Any) -> "Owner":
        """If its node named no object: narrowed to the instanced ones that have the material."""
        if self.holders or not self.instancer:
            return self
        instanced = _instanced(self.shown)
        return replace(
            self, holders=frozenset(o for o in instanced if material in _slot_materials(o))
        )

    def wearers_of(self, material: Any) -> list[Any]:
        """The objects whose mesh this is. For Geometry Nodes instances, all that may be."""
        if not self.holders:
            return [obj for obj in bpy.data.objects if material in _slot_materials(obj)]
        namesakes = [obj for obj in self.holders if material in _slot_materials(obj)]
        return namesakes or list(self.holders)

    @cached_property
    def name(self) -> str:
        """The object to select in the viewport, or "" if none is known."""
        if self.instancer:
            return self.instancer.name_full
        return min((obj.name_full for obj in self.holders), default="")

    @cached_property
    def materials(self) -> frozenset[Any]:
        """The materials in the slots of these objects."""
        return frozenset().union(*map(_slot_materials, self.holders or self.shown))


class Owners:
    def __init__(self) -> None:
        self._in_scenes = frozenset(obj for scene in bpy.data.scenes for obj in scene.objects)
        self._named = defaultdict(list)
        for obj in bpy.data.objects:
            self._named[obj.name].append(obj)
        self._known: dict[tuple[str, ...], Owner] = {}

    def of(self, names: tuple[str, ...]) -> Owner:
        """The owner of a node, given its name and then those of its ancestors."""
        if names not in self._known:
            self._known[names] = replace(self._find(names), node=names[0])
        return self._known[names]

    def _find(self, names: tuple[str, ...]) -> Owner:
        chain = [obj for name in names for obj in self._named.get(name, ())]
        holders = frozenset(o for o in self._named.get(names[0], ()) if o.type in _GEOMETRY)
        placed = [obj for obj in chain if obj in self._in_scenes]
        instancers = [obj for obj in placed if obj not in holders and _instances(obj)]
        if holders or instancers:
            shown = holders & self._in_scenes | frozenset(instancers)
            return Owner(shown or holders, holders, instancers[-1] if instancers else None)
        if placed:  # GPU instances, which the exporter merges into their parent's node
            return Owner(frozenset((placed[0], *placed[0].children_recursive)), holders)
        return Owner(self._in_scenes - {o for o in self._in_scenes if o.type == "LIGHT"}, holders)


def bystanders(owners: Collection[Owner]) -> set[Any]:
    """The objects that come with these owners' collection instances and are only in the way."""
    if not all(owner.holders for owner in owners):
        return set()
    found = _instanced({obj for owner in owners for obj in owner.shown})
    return found.difference(*(owner.holders for owner in owners))


def _instanced(instancers: Collection[Any]) -> set[Any]:
    """The plain objects of their collections, and of the collections that those instance."""
    found = set()
    queue = list({obj.instance_collection for obj in instancers} - {None})
    for collection in queue:
        for obj in collection.all_objects:
            if obj.instance_collection and obj.instance_collection not in queue:
                queue.append(obj.instance_collection)
            elif not _instances(obj):
                found.add(obj)
    return found


def _slot_materials(obj: Any) -> set[Any]:
    return {slot.material for slot in obj.material_slots} - {None}


def _instances(obj: Any) -> bool:
    return obj.instance_type != "NONE" or any(
        modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers
    )
