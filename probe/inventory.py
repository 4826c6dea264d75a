"""The objects and materials of a .blend file, as plain data. All are named by `name_full`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ObjectInfo:
    name: str
    type: str
    data: str | None = None
    parent: str | None = None
    slots: tuple[str | None, ...] = ()
    """The material in each slot."""
    modifiers: tuple[str, ...] = ()
    """The type of each."""
    instance_type: str = "NONE"
    instance_collection: str | None = None
    in_scene: bool = True

    @property
    def is_instancer(self) -> bool:
        return self.instance_type != "NONE" or bool(
            {"NODES", "PARTICLE_SYSTEM"} & {*self.modifiers}
        )


@dataclass(frozen=True, eq=False)
class Inventory:
    objects: Mapping[str, ObjectInfo] = field(default_factory=dict)
    materials: Mapping[str, str] = field(default_factory=dict)
    """The short name of each."""
    collections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """All the objects of each collection that is instanced."""
    frame: int = 1
    """The frame at which the artist left the scene."""

    def materials_of(self, objects: Iterable[str]) -> frozenset[str]:
        return frozenset(slot for name in objects for slot in self.objects[name].slots if slot)

    def instanced_by(self, instancers: Iterable[str]) -> set[str]:
        """The plain objects of their collections, and of the collections that those instance."""
        found = set()
        queue = list({c for name in instancers if (c := self.objects[name].instance_collection)})
        for collection in queue:
            for name in self.collections[collection]:
                obj = self.objects[name]
                if obj.instance_collection and obj.instance_collection not in queue:
                    queue.append(obj.instance_collection)
                elif not obj.is_instancer:
                    found.add(name)
        return found
