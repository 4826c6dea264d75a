"""Matches a whole file with the open scene."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...gltf.document import Document
from ...gltf.scene import Instance
from ...probe.scene.pose import Pose
from .by_name import NameMatcher
from .by_place import match_by_place
from .surfaces import Surface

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
    left_out: tuple[str, ...] = ()
    """The objects that can be seen, and that the export's settings leave out."""

    @property
    def modified(self) -> set[str]:
        """The objects that were found where their modifiers put them."""
        return {s.owner.name for s in self.surfaces if s.pose and s.pose.modifiers}

    def absent_among(self, objects: Collection[str]) -> Mapping[str, list[str]]:
        chosen = {key: [o for o in names if o in objects] for key, names in self.absent.items()}
        return {material: names for material, names in chosen.items() if names}

    def as_exported(self, drawn: list[Instance]) -> list[Instance]:
        """The file's instances, `drawn`, with the nodes and names that the exporter gave them."""
        own = [surface for surface in self.surfaces if not surface.is_variant]
        matched = {surface.position for surface in own}
        return [*map(_as_exported, own), *(i for n, i in enumerate(drawn) if n not in matched)]


def _as_exported(surface: Surface) -> Instance:
    if not surface.pose:
        return surface.instance
    instance = surface.instance
    original = min(surface.whole, key=lambda each: abs(each.area - instance.area))
    name, *instancer = original.names
    names = ("", name) if instancer == [name] else original.names  # one of its own instances
    return replace(instance, names=names, node=~original.node)


def match(
    document: Document,
    poses: list[Pose],
    prober: "Prober",
    export_options: Mapping[str, Any],
    is_delivered: bool,
) -> Match:
    """A file `is_delivered` unless it was exported for this check, and so cannot be compressed."""
    inventory = prober.inventory
    names = NameMatcher(document, inventory, prober.shader)
    placed = match_by_place(document, poses, prober.geometry, names, is_delivered)
    present = {(s.owner.name, shader.name) for s in placed.surfaces for shader in s.shaders}
    exported = {surface.owner.name for surface in placed.surfaces}
    is_subset = any(map(export_options.get, _SUBSETS))
    absent, left_out = defaultdict(set), set()
    for each in placed.lacking:
        if not each.material or (each.name, each.material) in present:
            continue
        if each.name in exported or not (is_subset or inventory.objects[each.name].is_hidden):
            absent[each.material].add(each.name)
        elif not inventory.objects[each.name].is_hidden:
            left_out.add(each.name)
    has_strangers = any(not s.owner.holders and s.area for s in placed.surfaces)
    return Match(
        placed.surfaces,
        {material: sorted(objects) for material, objects in absent.items()},
        not (has_strangers or placed.is_ambiguous),
        tuple(sorted(left_out)),
    )
