"""The objects and materials of a .blend file, as plain data. All are named by `name_full`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

SCATTERERS = frozenset(("NODES", "PARTICLE_SYSTEM"))
"""The types of modifier that can make instances."""


@dataclass(frozen=True)
class Lamp:
    kind: str
    intensity: tuple[float, ...]
    """In Rec.709: the irradiance that it gives head-on, at a distance of 1 unless it is a sun."""
    is_plain: bool
    """No nodes vary its light."""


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
    is_hidden: bool = False
    """In the viewport or in renders."""
    is_in_viewport: bool = True
    is_evaluated: bool = True
    """The viewport shows it, or an instance of it."""
    shown_modifiers: tuple[str, ...] = ()
    """The names of those that the viewport applies, leaving out armatures."""
    scatters: bool = False
    """Its modifiers make instances."""
    has_shape_keys: bool = False
    attributes: frozenset[str] | None = None
    """Those that a shader finds on it, UV maps among them. None if that is not known."""
    missing_library: str | None = None
    """Where it, its mesh, its collection or its Geometry Nodes should have come from."""
    is_moved: bool = False
    """It may stand elsewhere in another frame."""
    has_hair: bool = False
    """From a particle system."""
    is_meshless: bool = False
    """It shows something that is no mesh, such as hair, and no meshes that modifiers make of it."""
    lamp: Lamp | None = None

    @property
    def is_instancer(self) -> bool:
        return self.instance_type != "NONE" or not SCATTERERS.isdisjoint(self.modifiers)


@dataclass(frozen=True)
class ViewSettings:
    transform: str = "Standard"
    look: str = "None"
    exposure: float = 0.0
    gamma: float = 1.0


@dataclass(frozen=True, eq=False)
class Inventory:
    objects: Mapping[str, ObjectInfo] = field(default_factory=dict)
    materials: Mapping[str, str] = field(default_factory=dict)
    """The short name of each."""
    collections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """All the objects of each collection that is instanced."""
    frame: int = 1
    """The frame at which the artist left the scene."""
    renders_with_cycles: bool = False
    view: ViewSettings = field(default_factory=ViewSettings)
    properties: Mapping[str, str] = field(default_factory=dict)
    """The scene's custom properties that are text."""

    @cached_property
    def attributes(self) -> set[str]:
        """Those that any object has."""
        return {name for obj in self.objects.values() for name in obj.attributes or ()}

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
