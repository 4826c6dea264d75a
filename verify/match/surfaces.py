"""A surface of an exported file, with the Blender material and object behind it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...probe.material.shader import ShaderGraph
from ...probe.query import Query
from ...probe.scene.inventory import Inventory
from ...probe.scene.owners import Owner
from ...probe.scene.pose import Pose
from ..compare.search import sharp_inputs

POINTS = 2048
"""On each surface. A defect on 0.5 % of it gets about ten. Plain noise needs half as many."""

_CROWD, _CROWD_POINTS = 1000, 512  # past so many copies of one surface, each gets fewer points


@dataclass(frozen=True, eq=False)
class Surface:
    """One primitive of the file at one place, with one material."""

    position: int
    """The index, among the file's instances, of the one that it is or is a part of."""
    instance: Instance
    material: materials.Material
    owner: Owner
    shaders: tuple[ShaderGraph, ...]
    """The Blender material that it was exported from, or all that it may have been."""
    is_variant: bool = False
    twins: tuple["Surface", ...] = ()
    """Other copies that must look the same, and so are not measured."""
    points: int = POINTS
    found_on: tuple[Instance, ...] = ()
    """If it was matched by its place: Blender's own geometry of the whole object there."""

    @cached_property
    def area(self) -> float:
        """Of the surface and its twins."""
        return self.instance.area * (1 + len(self.twins))

    def query(self, posed: list[Instance] | None = None) -> Query:
        """`posed` are the file's instances in the pose that is being tried, if not the first."""
        instance = posed[self.position] if posed and not self.found_on else self.instance
        varies = self.material.textures or instance.primitive.has("COLOR_0")
        is_constant = not varies and not any(s.taps for s in self.shaders) and len(self.shaders) < 2
        is_gentle = not varies and not any(map(sharp_inputs, self.shaders))
        points = scatter(instance, 1 if is_constant else self.points // (2 if is_gentle else 1))
        return Query(points, self.owner, self.shaders, wears=self.is_variant)


def posed_instances(document: Document, pose: Pose) -> list[Instance]:
    return instances(document, y_up=pose.y_up, morph=pose.morph)


def without_twins(
    surfaces: list[Surface], inventory: Inventory, apart: Collection[str] = ()
) -> list[Surface]:
    """Leaves out copies of a surface whose material cannot tell one copy from another.

    The objects in `apart` differ from others with their mesh, as by what their modifiers set.
    """
    copies = defaultdict(list)
    for surface in surfaces:
        meshes = frozenset(
            o if o in apart else inventory.objects[o].data for o in surface.owner.holders
        )
        shape = _shape(surface) if any(shader.has_interior for shader in surface.shaders) else ()
        key = surface.instance.primitive, surface.material, surface.shaders, meshes, shape
        copies[key].append(surface)
    kept = []
    for first, *others in copies.values():
        if not any(shader.depends_on_placement for shader in first.shaders):
            # The copy that float32 places best is the one that is surest to be hit.
            first, *others = sorted([first, *others], key=_imprecision) if others else [first]
            kept.append(replace(first, twins=tuple(others)))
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
