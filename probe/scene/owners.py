"""Finds the Blender objects behind the nodes of an exported file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ...gltf.scene import Instance
from .inventory import Inventory

_GEOMETRY = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@dataclass(frozen=True, eq=False)
class SceneSurface:
    """The faces of one object, or instance of one, that have one material."""

    instance: Instance
    material: str | None
    holder: str
    instancer: str | None
    uv_maps: Mapping[str, int] = field(default_factory=dict)
    """The UV set of each, by name. The one for rendering is also under no name."""

    @property
    def name(self) -> str:
        """The object to select in the viewport."""
        return self.instancer or self.holder


@dataclass(frozen=True)
class Owner:
    """What a scene must hold for one node's surface to be in it. Names are `name_full`."""

    shown: frozenset[str]
    holders: frozenset[str]
    """Whose geometry it may be: one object, unless libraries share a name. Empty if unknown."""
    instancer: str | None = None
    """The outermost object that instances it."""
    materials: frozenset[str] = field(default=frozenset(), compare=False)
    """The materials in the slots of these objects."""
    node: str = field(default="", compare=False)
    """The node's own name."""

    @classmethod
    def among(
        cls,
        inventory: Inventory,
        shown: Iterable[str],
        holders: Iterable[str],
        instancer: str | None = None,
    ) -> "Owner":
        shown, holders = frozenset(shown), frozenset(holders)
        return cls(shown, holders, instancer, inventory.materials_of(holders or shown))

    @property
    def name(self) -> str:
        """The object to select in the viewport, or "" if none is known."""
        return self.instancer or min(self.holders, default="")


class Owners:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._objects = inventory, inventory.objects
        self._in_scenes = frozenset(name for name, obj in self._objects.items() if obj.in_scene)
        self._named, self._children = defaultdict(list), defaultdict(list)
        for name, obj in self._objects.items():
            self._named[obj.name].append(name)
            self._children[obj.parent].append(name)
        self._known: dict[tuple[str, ...], Owner] = {}
        self.nobody = Owner(frozenset(), frozenset())

    def of(self, names: tuple[str, ...]) -> Owner:
        """The owner of a node, given its name and then those of its ancestors."""
        if names not in self._known:
            self._known[names] = replace(self._find(names), node=names[0])
        return self._known[names]

    def behind(self, surface: SceneSurface) -> Owner:
        shown = {surface.holder} & self._in_scenes | {surface.name}
        owner = Owner.among(self._inventory, shown, [surface.holder], surface.instancer)
        return replace(owner, node=self._objects[surface.holder].name)

    def wearing(self, owner: Owner, material: str) -> Owner:
        """If its node named no object: narrowed to the instanced ones that have the material."""
        if owner.holders or not owner.instancer:
            return owner
        instanced = self._inventory.instanced_by(owner.shown)
        holders = [name for name in instanced if material in self._objects[name].slots]
        narrowed = Owner.among(self._inventory, owner.shown, holders, owner.instancer)
        return replace(narrowed, node=owner.node)

    def _find(self, names: tuple[str, ...]) -> Owner:
        objects = self._objects
        chain = [obj for name in names for obj in self._named.get(name, ())]
        holders = {o for o in self._named.get(names[0], ()) if objects[o].type in _GEOMETRY}
        placed = [obj for obj in chain if obj in self._in_scenes]
        instancers = [obj for obj in placed if obj not in holders and objects[obj].is_instancer]
        if holders or instancers:
            shown = holders & self._in_scenes | set(instancers)
            outermost = instancers[-1] if instancers else None
            return Owner.among(self._inventory, shown or holders, holders, outermost)
        if placed:  # GPU instances, which the exporter merges into their parent's node
            family = placed[:1]
            for member in family:
                family += self._children.get(member, ())
            return Owner.among(self._inventory, family, ())
        everything = (name for name in self._in_scenes if objects[name].type != "LIGHT")
        return Owner.among(self._inventory, everything, ())


def bystanders(owners: Collection[Owner], inventory: Inventory) -> set[str]:
    """The objects that come with these owners' collection instances and are only in the way."""
    if not all(owner.holders for owner in owners):
        return set()
    found = inventory.instanced_by({obj for owner in owners for obj in owner.shown})
    return found.difference(*(owner.holders for owner in owners))
