"""Pairs each surface of an exported file with the Blender material and object behind it."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...probe.inventory import Inventory
from ...probe.owners import Owner, Owners
from ...probe.pose import Pose
from ...probe.query import Query
from ...probe.shader import ShaderGraph

POINTS = 2048
"""On each surface. A defect on 0.5 % of it gets about ten."""

_CROWD, _CROWD_POINTS = 1000, 512  # past so many copies of one surface, each gets fewer points
_UDIM_SUFFIX = re.compile(r"\.1\d{3}$")  # the exporter makes one material for each tile


@dataclass(frozen=True, eq=False)
class Surface:
    """One primitive of the file at one place, with one material."""

    position: int
    """Its index among the file's instances."""
    instance: Instance
    material: materials.Material
    owner: Owner
    shaders: tuple[ShaderGraph, ...]
    """The Blender material that it was exported from, or all that it may have been."""
    is_variant: bool = False
    twins: tuple[Owner, ...] = ()
    """The owners of other copies that must look the same, and so are not measured."""
    points: int = POINTS

    @cached_property
    def area(self) -> float:
        """Of the surface and its twins."""
        return float(self.instance.areas().sum()) * (1 + len(self.twins))

    def query(self, instance: Instance) -> Query:
        """`instance` is the surface's own, in the pose that is being tried."""
        varies = self.material.textures or instance.primitive.has("COLOR_0")
        is_constant = not varies and not any(s.taps for s in self.shaders) and len(self.shaders) < 2
        points = scatter(instance, 1 if is_constant else self.points)
        return Query(points, self.owner, self.shaders, wears=self.is_variant)


def posed_instances(document: Document, pose: Pose) -> list[Instance]:
    return instances(document, y_up=pose.y_up, morph=pose.morph)


def find_surfaces(
    document: Document,
    pose: Pose,
    inventory: Inventory,
    shader: Callable[[str], ShaderGraph],
    aliases: dict[str, str],
) -> list[Surface]:
    """Every surface with a material. `aliases` gives the Blender names of renamed materials."""
    owners, named = Owners(inventory), defaultdict(list)
    for name_full, name in inventory.materials.items():
        named[name].append(name_full)
    for name, original in aliases.items():
        named[name] = list(dict.fromkeys([original, *named[name]]))

    surfaces = []
    for position, instance in enumerate(posed_instances(document, pose)):
        owner, primitive = owners.of(instance.names), instance.primitive
        for index in dict.fromkeys((primitive.material, *primitive.variants)):
            is_variant = index != primitive.material
            material = materials.read(document, index)
            if index is None:
                is_lost = "materials" not in document.json or _is_fully_dressed(owner, inventory)
                found = list(owner.materials) if is_lost else []
            else:
                name = material.name
                found = named.get(name) or named.get(_UDIM_SUFFIX.sub("", name), [])
                found = found if is_variant else _worn(found, owner, inventory)
            if index is not None or found:
                shaders = tuple(map(shader, sorted(set(found))))
                wearer = owners.wearing(owner, found[0]) if len(found) == 1 else owner
                surfaces.append(Surface(position, instance, material, wearer, shaders, is_variant))
    return surfaces


def _is_fully_dressed(owner: Owner, inventory: Inventory) -> bool:
    """Whether every face has a material in Blender."""
    holders = [inventory.objects[name] for name in owner.holders]
    return bool(holders) and all(not obj.modifiers and all(obj.slots) for obj in holders)


def _worn(namesakes: list[str], owner: Owner, inventory: Inventory) -> list[str]:
    """The materials that a surface may have in Blender, given those with its glTF name."""
    if in_slots := [material for material in namesakes if material in owner.materials]:
        return in_slots
    if namesakes and (
        not owner.holders or any(inventory.objects[o].modifiers for o in owner.holders)
    ):
        return [*namesakes, *(owner.materials if owner.holders else ())]  # set by Geometry Nodes
    return list(owner.materials)


def without_twins(surfaces: list[Surface], inventory: Inventory) -> list[Surface]:
    """Leaves out copies of a surface whose material cannot tell one copy from another."""
    copies = defaultdict(list)
    for surface in surfaces:
        meshes = frozenset(inventory.objects[o].data for o in surface.owner.holders)
        shape = _shape(surface) if any(shader.has_interior for shader in surface.shaders) else ()
        key = surface.instance.primitive, surface.material, surface.shaders, meshes, shape
        copies[key].append(surface)
    kept = []
    for first, *others in copies.values():
        if not any(shader.depends_on_placement for shader in first.shaders):
            # The copy that float32 places best is the one that is surest to be hit.
            first, *others = sorted([first, *others], key=_imprecision) if others else [first]
            kept.append(replace(first, twins=tuple(surface.owner for surface in others)))
        elif len(others) >= _CROWD:
            kept += [first, *(replace(surface, points=_CROWD_POINTS) for surface in others)]
        else:
            kept += [first, *others]
    return kept


def _shape(surface: Surface) -> tuple[int, ...]:
    """The scale along each axis, in steps of a tenth."""
    scales = np.linalg.norm(surface.instance.matrix[:3, :3], axis=0)
    return tuple(np.round(10 * np.log(scales + 1e-30)).astype(int))


def _imprecision(surface: Surface) -> float:
    matrix = surface.instance.matrix
    return (abs(matrix[:3, 3]).max() + 1e-30) / (
        abs(surface.instance.normal_matrix).max() ** 0.5 + 1e-60
    )
