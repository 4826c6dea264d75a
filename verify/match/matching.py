"""Matches a whole file with the open scene."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...gltf.document import Document
from ...gltf.scene import Instance
from ...probe.scene.inventory import Inventory
from ...probe.scene.owners import SceneSurface
from ...probe.scene.pose import Pose
from .by_name import NameMatcher
from .by_place import match_by_place
from .surfaces import Surface, posed_instances

if TYPE_CHECKING:
    from ...probe.prober import Prober

_SUBSETS = ("use_selection", "use_active_collection", "use_active_scene", "collection")
"""The export options with which a file is meant to lack objects that can be seen."""


@dataclass(frozen=True)
class Match:
    surfaces: list[Surface]
    absent: Mapping[str, list[str]] = field(default_factory=dict)
    """For each Blender material, the objects that should show it in the file and do not."""
    is_certain: bool = True
    """Otherwise the absent ones may be among surfaces that could not be matched."""
    modified: frozenset[str] = frozenset()
    """The objects that were found by place, where their modifiers put them."""

    def absent_among(self, objects: Collection[str] | None) -> Mapping[str, list[str]]:
        if objects is None:
            return self.absent
        chosen = {key: [o for o in names if o in objects] for key, names in self.absent.items()}
        return {material: names for material, names in chosen.items() if names}

    def as_exported(self, drawn: list[Instance]) -> list[Instance]:
        """The file's instances, `drawn`, with the nodes and names that the exporter gave them."""
        own = [surface for surface in self.surfaces if not surface.is_variant]
        matched = {surface.position for surface in own}
        return [*map(_as_exported, own), *(i for n, i in enumerate(drawn) if n not in matched)]


def _as_exported(surface: Surface) -> Instance:
    if not surface.found_on:
        return surface.instance
    instance = surface.instance
    original = min(surface.found_on, key=lambda each: abs(each.area - instance.area))
    name, *instancer = original.names
    names = ("", name) if instancer == [name] else original.names  # one of its own instances
    return replace(instance, names=names, node=~original.node)


def match_fresh(document: Document, pose: Pose, prober: "Prober") -> Match:
    """For an export that was just made of this scene."""
    names = NameMatcher(document, prober.inventory, prober.shader)
    drawn = enumerate(posed_instances(document, pose))
    return Match([s for position, instance in drawn for s in names.surfaces(position, instance)])


def match_delivered(
    document: Document, poses: list[Pose], prober: "Prober", export_options: Mapping[str, Any]
) -> Match:
    """For a file that anything may have happened to."""
    names = NameMatcher(document, prober.inventory, prober.shader)
    placed = match_by_place(document, poses, prober.geometry, names)
    is_subset = any(map(export_options.get, _SUBSETS))
    absent = _absent(placed.lacking, placed.surfaces, prober.inventory, is_subset)
    has_strangers = any(not s.owner.holders and s.area for s in placed.surfaces)
    is_certain = not (has_strangers or placed.is_ambiguous)
    return Match(placed.surfaces, absent, is_certain, placed.modified)


def _absent(
    unmatched: list[SceneSurface], surfaces: list[Surface], inventory: Inventory, is_subset: bool
) -> dict[str, list[str]]:
    present = {(s.owner.name, shader.name) for s in surfaces for shader in s.shaders}
    exported = {surface.owner.name for surface in surfaces}
    absent = defaultdict(set)
    for each in unmatched:
        is_due = each.name in exported or not (is_subset or inventory.objects[each.name].is_hidden)
        if is_due and each.material and (each.name, each.material) not in present:
            absent[each.material].add(each.name)
    return {material: sorted(objects) for material, objects in absent.items()}
