"""Compares an object as the viewport shows it with the same object without its modifiers."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...blendfile import values
from ...brdf.algebra import cross, dot
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from ..cycles.posing import changing
from ..scene.modifiers import ModifierEffect, Outline
from .scene import attribute_names

_POINTS = 512

# Distances are shares of the object's diagonal.
_SAME, _MOVED, _PLAIN = 1e-5, 5e-4, 2e-2
_ACROSS = math.cos(math.radians(45))  # grass stands close to its ground, but across it
_SMOOTHED = math.cos(math.radians(5))

_HALF_A_CODE, _PLAIN_CHANGE = 2e-3, 0.25
_MOST_FACES = 1 << 16

_Swap = tuple[str | None, str | None]

_SETTERS = ("DATA_TRANSFER", "DYNAMIC_PAINT", "NODES", "UV_PROJECT", "UV_WARP")
"""Other modifiers only carry attributes along."""

_COMPONENTS = {
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


@dataclass(frozen=True, eq=False)
class _Mesh:
    """In the object's space, at the object's scale. Its attributes are given for each corner."""

    instance: Instance
    materials: np.ndarray
    """The name, or None, for each triangle."""
    attributes: dict[str, np.ndarray]
    vertices: np.ndarray
    """Blender's vertex at each corner."""

    @cached_property
    def points(self) -> Points:
        return scatter(self.instance, _POINTS)

    @property
    def digest(self) -> int:
        primitive = self.instance.primitive
        corners = (primitive.attribute("POSITION"), primitive.attribute("NORMAL"))
        arrays = (self.instance.matrix, *corners, *self.attributes.values())
        return hash((*(array.tobytes() for array in arrays), *self.attributes, *self.materials))

    def nearest(self, points: Points) -> tuple[Points, np.ndarray]:
        """The points of this mesh that lie nearest to these, and how far away each is."""
        solid = np.flatnonzero(self.instance.areas())
        primitive, scale = self.instance.primitive, self.instance.matrix[:3, :3]
        corners = scale @ primitive.attribute("POSITION")
        shared = np.zeros((self.vertices.max() + 1, 3))  # a quarter as many make the tree faster
        shared[self.vertices] = corners.T
        faces = self.vertices[primitive.triangles[solid]]
        tree = BVHTree.FromPolygons(shared.tolist(), faces.tolist(), all_triangles=True)
        hits = map(tree.find_nearest, points.position.T.tolist())
        *places, found, distances = np.array([(*hit[0], *hit[2:]) for hit in hits]).T
        triangles = solid[found.astype(np.intp)]
        a, b, c = (corners[:, k] - places for k in primitive.triangles[triangles].T)
        weights = np.linalg.norm([cross(b, c), cross(c, a), cross(a, b)], axis=1) + 1e-30
        return Points(self.instance, triangles, weights / weights.sum(0)), distances

    def attribute(self, name: str, points: Points) -> np.ndarray:
        corners = self.attributes[name][self.instance.primitive.triangles[points.triangles]]
        return np.einsum("nck,cn->kn", corners, points.weights)


def read_effects(objects: Iterable[Any]) -> dict[str, ModifierEffect]:
    """By `name_full`. Poses and shape keys are left aside: a file carries those by itself."""
    objects = list(objects)
    with changing() as change:
        for modifier in (m for obj in objects for m in obj.modifiers if m.type == "ARMATURE"):
            change(modifier, "show_viewport", False)
        for obj in (obj for obj in objects if getattr(obj.data, "shape_keys", None)):
            change(obj, "active_shape_key_index", 0)
            change(obj, "show_only_shape_key", True)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        read = {obj: tuple(_read_both(obj, obj.evaluated_get(depsgraph))) for obj in objects}
        for modifier in (m for obj in objects for m in _setters(obj)):
            change(modifier, "show_viewport", False)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        effects, by_content = {}, {}
        for obj, (bare, shown) in read.items():
            if (key := (bare.digest, shown.digest)) not in by_content:  # copies are common
                by_content[key] = effect = _effect(bare, shown)
                if shown.attributes:
                    evaluated, scale = obj.evaluated_get(depsgraph), shown.instance.matrix
                    unset = _read_mesh(evaluated, scale, with_attributes=True)
                    swaps, attributes = _set_by_modifiers(unset, shown)
                    materials = effect.materials | swaps
                    by_content[key] = replace(
                        effect, materials=materials, attributes=frozenset(attributes)
                    )
            effect = by_content[key]
            effects[obj.name_full] = replace(effect, attributes=effect.attributes | _weights(obj))
    return effects


def _setters(obj: Any) -> list[Any]:
    return [m for m in obj.modifiers if m.type in _SETTERS and m.show_viewport]


def _weights(obj: Any) -> set[str]:
    """The vertex groups that modifiers edit. Cycles reads them, but they are not attributes."""
    editors = (m for m in obj.modifiers if m.type.startswith("VERTEX_WEIGHT") and m.show_viewport)
    return {getattr(m, "vertex_group_a", None) or getattr(m, "vertex_group", "") for m in editors}


def _read_both(obj: Any, evaluated: Any) -> Iterator[_Mesh]:
    sets = bool(_setters(obj))
    scale = np.diag(np.round([*evaluated.matrix_world.to_scale(), 1.0], 6))
    return (_read_mesh(source, scale, with_attributes=sets) for source in (obj, evaluated))


def _effect(bare: _Mesh, shown: _Mesh) -> ModifierEffect:
    outlines = Outline.of([bare.instance]), Outline.of([shown.instance])
    if not (len(bare.points) and len(shown.points)):
        share = float(len(bare.points) != len(shown.points))
        return ModifierEffect(*outlines, share, share, frozenset(), frozenset(), frozenset())

    size = max(np.linalg.norm(np.ptp(m.instance.bounds(), axis=0)) for m in (bare, shown))
    (under, added), (over, lost) = bare.nearest(shown.points), shown.nearest(bare.points)
    added, lost = added / size, lost / size
    stands_out = (added > _MOVED) & (
        abs(dot(under.face_normal, shown.points.face_normal)) < _ACROSS
    )
    is_kept = lost < _SAME
    is_turned = is_kept & (dot(bare.points.normal, over.normal) < _SMOOTHED)
    is_turned &= dot(bare.points.face_normal, over.face_normal) > 0  # not the inside of a shell
    worn = bare.materials[bare.points.triangles]
    return ModifierEffect(
        *outlines,
        moved=float(max(np.mean(added > _MOVED), np.mean(lost > _MOVED))),
        reshaped=float(max(np.mean(added > _PLAIN), np.mean(lost > _PLAIN), stands_out.mean() / 5)),
        materials=frozenset(_changed_materials(bare, shown, over, is_kept, under)),
        attributes=frozenset(),
        smoothed=frozenset(name for name in set(worn) if is_turned[worn == name].mean() > 0.1),
    )


def _changed_materials(
    bare: _Mesh, shown: _Mesh, over: Points, is_kept: np.ndarray, under: Points
) -> Iterator[_Swap]:
    """Those that are swapped where the surface stays, and those that the bare mesh lacks."""
    before, after = bare.materials[bare.points.triangles], shown.materials[over.triangles]
    is_swapped = is_kept & (before != after)
    if is_swapped.mean() > 0.005:  # fewer may be points on the border of two materials
        yield from zip(before[is_swapped], after[is_swapped], strict=True)
    sampled = shown.materials[shown.points.triangles]
    for name in set(shown.materials) - set(bare.materials):
        near = under.triangles[sampled == name]
        yield from ((old, name) for old in set(bare.materials[near if len(near) else [0]]))


def _set_by_modifiers(unset: _Mesh, shown: _Mesh) -> tuple[set[_Swap], set[str]]:
    """The materials and attributes that differ, at any face or corner.

    `unset` is the mesh as the other modifiers leave it, which only carry those along.
    """
    both = {n for n, own in unset.attributes.items() if own.shape[1:] == _width(shown, n)}
    added = shown.attributes.keys() - both
    if np.array_equal(unset.vertices, shown.vertices):
        changed = {
            n
            for n in both
            if abs(unset.attributes[n] - shown.attributes[n]).max(initial=0) > _HALF_A_CODE
        }
        return _swaps(unset.materials, shown.materials), added | changed
    if not (unset.instance.area and shown.instance.area):
        return set(), added
    # The faces are other ones, so each is compared with what lies under its middle.
    solid = np.flatnonzero(shown.instance.areas())
    solid = solid[:: len(solid) // _MOST_FACES + 1]
    middles = Points(shown.instance, solid, np.full((3, len(solid)), 1 / 3))
    under, distances = unset.nearest(middles)
    is_kept = distances < _SAME * np.linalg.norm(np.ptp(shown.instance.bounds(), axis=0))
    for name in both:
        gap = abs(unset.attribute(name, under) - shown.attribute(name, middles)).max(axis=0)
        # Where the surface has moved, so has every value a little, and only much counts.
        if (gap > np.where(is_kept, _HALF_A_CODE, _PLAIN_CHANGE)).any():
            added.add(name)
    swaps = _swaps(unset.materials[under.triangles][is_kept], shown.materials[solid][is_kept])
    return swaps, added


def _width(mesh: _Mesh, name: str) -> tuple[int, ...]:
    return mesh.attributes[name].shape[1:] if name in mesh.attributes else ()


def _swaps(before: np.ndarray, after: np.ndarray) -> set[_Swap]:
    return set(zip(before[before != after], after[before != after], strict=True))


def _read_mesh(obj: Any, matrix: np.ndarray, *, with_attributes: bool) -> _Mesh:
    mesh = obj.data if obj.type == "MESH" else obj.to_mesh()
    if mesh is None or not mesh.polygons:
        empty = Primitive(dict.fromkeys(("POSITION", "NORMAL"), np.empty((3, 0), np.float32)))
        return _Mesh(Instance((), 0, matrix, empty), np.empty(0, object), {}, np.empty(0, int))
    vertices = values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
    positions = np.nan_to_num(values(mesh.vertices, "co", 3))[vertices]
    normals = values(mesh.corner_normals, "vector", 3)
    primitive = Primitive({"POSITION": positions.T, "NORMAL": normals.T})
    primitive.triangles = values(mesh.loop_triangles, "loops", 3, np.int32)

    names = [slot.material and slot.material.original.name_full for slot in obj.material_slots]
    slots = values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
    materials = np.array(names or [None], object).take(slots, mode="clip")
    layers = attribute_names(mesh) if with_attributes else {}
    attributes = _at_corners(mesh, vertices, set(layers.values()))
    named = {name: attributes[layer] for name, layer in layers.items() if layer in attributes}
    return _Mesh(Instance((), 0, matrix, primitive), materials, named, vertices)


def _at_corners(mesh: Any, vertices: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
    sides = values(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    elements = {
        "POINT": vertices,
        "CORNER": slice(None),
        "FACE": np.arange(len(sides)).repeat(sides),
    }
    return {
        layer.name: values(layer.data, *_COMPONENTS[layer.data_type])[elements[layer.domain]]
        for layer in mesh.attributes
        if layer.name in names and layer.domain in elements and layer.data_type in _COMPONENTS
    }
