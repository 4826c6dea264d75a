"""A surface of an exported file, with the Blender material and object behind it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...probe.material.shader import ShaderGraph
from ...probe.material.tree import Input, Node
from ...probe.scene.inventory import Inventory
from ...probe.scene.owners import Owner, SceneSurface
from ...probe.scene.pose import Pose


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
    whole: tuple[Instance, ...] = ()
    """All the primitives of its object."""
    pose: Pose | None = None
    """The one in which Blender has its faces. None if it was matched by its names alone."""
    copy_of: SceneSurface | None = None
    """Blender's surface, if that has the very same triangles."""
    is_inside_out: bool = False
    """Its triangles face the other way than Blender's."""
    is_piece: bool = False
    """It is only some of its primitive's triangles."""
    is_delivered: bool = False
    """Other tools than the exporter may have had a hand in it."""
    frame: int | None = None
    """The one at which both materials are taken, if either is animated."""
    changing: frozenset[Node | Input] = frozenset()
    """The nodes and constants of Blender's material that change in time."""

    @cached_property
    def area(self) -> float:
        """Of the surface and its twins."""
        return self.instance.area * (1 + len(self.twins))


def posed_instances(document: Document, pose: Pose) -> list[Instance]:
    make = partial(instances, document, y_up=pose.y_up, morph=pose.morph)
    return document.once(("instances", pose.y_up, pose.morph), make)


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
        shape = _shape(surface) if surface.area else b"", surface.is_inside_out
        key = surface.instance.primitive, surface.material, surface.shaders, meshes, shape
        copies[key].append(surface)
    kept = []
    for first, *others in copies.values():
        if any(shader.depends_on_position for shader in first.shaders):
            kept += [first, *others]
        else:  # The copy that float32 places best is the one that is surest to be hit.
            first, *others = sorted([first, *others], key=_imprecision) if others else [first]
            kept.append(replace(first, twins=tuple(others)))
    return kept


def _shape(surface: Surface) -> bytes:
    """Its scale and shear, as far as its material can tell."""
    linear = surface.instance.matrix[:3, :3]
    if any(shader.has_bump for shader in surface.shaders):
        gram = linear.T @ linear
        return np.round([*(gram / gram.trace()).ravel() + 1, np.log(gram.trace())], 4).tobytes()
    if any(shader.has_interior for shader in surface.shaders):  # in steps of a tenth
        return np.round(10 * np.log(np.linalg.norm(linear, axis=0) + 1e-30)).astype(int).tobytes()
    return b""


def _imprecision(surface: Surface) -> float:
    matrix = surface.instance.matrix
    return (abs(matrix[:3, 3]).max() + 1e-30) / (
        abs(surface.instance.normal_matrix).max() ** 0.5 + 1e-60
    )
