"""Pairs each surface of an exported file with the Blender material and object behind it."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import bpy

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...probe.owners import Owner, Owners
from ...probe.pose import Pose
from ...probe.shader import Shader
from ...probe.surface import Prober
from ...probe.target import Target

POINTS = 2048
"""On each surface. A defect on 0.5 % of it gets about ten."""

_CROWD, _CROWD_POINTS = 1000, 512  # past so many copies of one surface, each gets fewer points
_UDIM_SUFFIX = re.compile(r"\.1\d{3}$")  # the exporter makes one material for each tile


@dataclass(frozen=True, eq=False)
class Patch:
    """One primitive of the file at one place, with one material."""

    position: int
    """Its index among the file's instances."""
    instance: Instance
    material: materials.Material
    owner: Owner
    shaders: tuple[Shader, ...]
    """The Blender material that it was exported from, or all that it may have been."""
    is_variant: bool = False
    twins: tuple[Owner, ...] = ()
    """The owners of other copies that must look the same, and so are not measured."""
    points: int = POINTS

    @cached_property
    def area(self) -> float:
        """Of the patch and its twins."""
        return float(self.instance.areas().sum()) * (1 + len(self.twins))

    def target(self, instance: Instance) -> Target:
        """`instance` is the patch's own, in the pose that is being tried."""
        varies = self.material.textures or instance.primitive.has("COLOR_0")
        is_constant = not varies and not any(s.taps for s in self.shaders) and len(self.shaders) < 2
        points = scatter(instance, 1 if is_constant else self.points)
        return Target(points, self.owner, self.shaders, wears=self.is_variant)


def posed_instances(document: Document, pose: Pose) -> list[Instance]:
    return instances(document, y_up=pose.y_up, morph=pose.morph)


def find_patches(
    document: Document, pose: Pose, prober: Prober, aliases: dict[str, str]
) -> list[Patch]:
    """Every surface with a material. `aliases` gives the Blender names of renamed materials."""
    owners, named = Owners(), defaultdict(list)
    for material in bpy.data.materials:
        named[material.name].append(material)
    in_full = {material.name_full: material for material in bpy.data.materials}
    for name, original in aliases.items():
        named[name] = [in_full[original], *(m for m in named[name] if m != in_full[original])]

    patches = []
    for position, instance in enumerate(posed_instances(document, pose)):
        owner, primitive = owners.of(instance.names), instance.primitive
        for index in dict.fromkeys((primitive.material, *primitive.variants)):
            is_variant = index != primitive.material
            material = materials.read(document, index)
            if index is None:
                is_lost = "materials" not in document.json or _is_fully_dressed(owner)
                found = list(owner.materials) if is_lost else []
            else:
                name = material.name
                found = named.get(name) or named.get(_UDIM_SUFFIX.sub("", name), [])
                found = found if is_variant else _worn(found, owner)
            if index is not None or found:
                shaders = tuple(map(prober.shader, sorted(found, key=lambda m: m.name_full)))
                wearer = owner.wearing(found[0]) if len(found) == 1 else owner
                patches.append(Patch(position, instance, material, wearer, shaders, is_variant))
    return patches


def _is_fully_dressed(owner: Owner) -> bool:
    """Whether every face has a material in Blender."""
    return bool(owner.holders) and all(
        not obj.modifiers and all(slot.material for slot in obj.material_slots)
        for obj in owner.holders
    )


def _worn(namesakes: list[Any], owner: Owner) -> list[Any]:
    """The materials that a surface may have in Blender, given those with its glTF name."""
    if in_slots := [material for material in namesakes if material in owner.materials]:
        return in_slots
    if namesakes and (not owner.holders or any(obj.modifiers for obj in owner.holders)):
        return [*namesakes, *(owner.materials if owner.holders else ())]  # set by Geometry Nodes
    return list(owner.materials)


def without_twins(patches: list[Patch]) -> list[Patch]:
    """Leaves out copies of a surface whose material cannot tell one copy from another."""
    copies = defaultdict(list)
    for patch in patches:
        meshes = frozenset(obj.data for obj in patch.owner.holders)
        copies[patch.instance.primitive, patch.material, patch.shaders, meshes].append(patch)
    kept = []
    for first, *others in copies.values():
        if not any(shader.depends_on_placement for shader in first.shaders):
            # The copy that float32 places best is the one that is surest to be hit.
            first, *others = sorted([first, *others], key=_imprecision) if others else [first]
            kept.append(replace(first, twins=tuple(patch.owner for patch in others)))
        elif len(others) >= _CROWD:
            kept += [first, *(replace(patch, points=_CROWD_POINTS) for patch in others)]
        else:
            kept += [first, *others]
    return kept


def _imprecision(patch: Patch) -> float:
    matrix = patch.instance.matrix
    return (abs(matrix[:3, 3]).max() + 1e-30) / (
        abs(patch.instance.normal_matrix).max() ** 0.5 + 1e-60
    )
