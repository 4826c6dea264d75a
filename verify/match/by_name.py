"""What the names of nodes and materials say, for variants and for faces that lie on nothing."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance
from ...probe.material.shader import ShaderGraph
from ...probe.scene.inventory import Inventory
from ...probe.scene.owners import Owner, Owners
from .surfaces import Surface

_SUFFIX = re.compile(r"\.1\d{3}$| \(")
"""The exporter makes a material for each UDIM tile, and a repair may make "NAME (OBJECT)"."""


class NameMatcher:
    def __init__(
        self, document: Document, inventory: Inventory, shader: Callable[[str], ShaderGraph]
    ) -> None:
        self._document, self._inventory, self._shader = document, inventory, shader
        self.owners = Owners(inventory)
        self._named = defaultdict(list)
        for name_full, name in inventory.materials.items():
            self._named[name].append(name_full)

    def surfaces(self, position: int, instance: Instance, *, guess: bool = True) -> list[Surface]:
        """One for the instance's material and each variant.

        With `guess`, a material that names none of its object's is taken for any of them.
        """
        owner, index = self.owners.of(instance.names), instance.primitive.material
        if index is None:
            is_lost = "materials" not in self._document.json or self._is_fully_dressed(owner)
            found = list(owner.materials) if is_lost and guess else []
        else:
            found = self._worn(self._namesakes(index, owner), owner)
            found = found or (list(owner.materials) if guess else [])
        return self.wearing(position, instance, owner, found)

    def unmatched(self, position: int, instance: Instance) -> list[Surface]:
        """For what lies on nothing in the scene. It leaves its material's namesake unchecked."""
        owner, index = self.owners.nobody, instance.primitive.material
        found = [] if index is None else self._namesakes(index, owner)[:1]
        return self.wearing(position, replace(instance, gap=math.inf), owner, found)

    def wearing(
        self, position: int, instance: Instance, owner: Owner, found: list[str]
    ) -> list[Surface]:
        """The same, given the owner and the Blender materials that the instance's may be."""
        primitive = instance.primitive
        choices = {primitive.material: found} if found or primitive.material is not None else {}
        choices |= {index: self._namesakes(index, owner) for index in primitive.variants}
        return [
            Surface(
                position,
                instance,
                materials.read(self._document, index),
                self.owners.wearing(owner, names[0]) if len(names) == 1 else owner,
                tuple(map(self._shader, sorted(set(names)))),
                is_variant=index != primitive.material,
            )
            for index, names in choices.items()
        ]

    def _namesakes(self, index: int, owner: Owner) -> list[str]:
        stems = _stems(materials.read(self._document, index).name)
        choices = [self._named[stem] for stem in stems if stem in self._named]
        worn = [names for names in choices if not owner.materials.isdisjoint(names)]
        return [*worn, *choices, []][0]

    def _worn(self, namesakes: list[str], owner: Owner) -> list[str]:
        """The materials that a surface may have in Blender, given those with its glTF name."""
        if in_slots := [material for material in namesakes if material in owner.materials]:
            return in_slots
        objects = self._inventory.objects
        if namesakes and (not owner.holders or any(objects[o].modifiers for o in owner.holders)):
            return [*namesakes, *(owner.materials if owner.holders else ())]  # Geometry Nodes
        return []

    def _is_fully_dressed(self, owner: Owner) -> bool:
        """Whether every face has a material in Blender."""
        holders = [self._inventory.objects[name] for name in owner.holders]
        return bool(holders) and all(not obj.modifiers and all(obj.slots) for obj in holders)


def _stems(name: str) -> Iterator[str]:
    """The name, and what it was before each possible suffix, longest first."""
    yield name
    for suffix in reversed(list(_SUFFIX.finditer(name))):
        yield from dict.fromkeys([stem := name[: suffix.start()], re.sub(r"\.1\d{3}$", "", stem)])
