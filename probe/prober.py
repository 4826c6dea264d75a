"""Reads the inputs of materials at points on the real objects, many objects to a render."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..batching import batches
from ..gltf.nodes import Y_UP_TO_Z_UP
from ..gltf.surface import Points
from .closure import column
from .distance import Distance
from .instrument import OBJECT_NUMBER, WITNESS_AOVS, Instrumented, witness_group
from .modifiers import ModifierEffect
from .overlaps import disjoint_groups, on_own_triangle
from .owners import SceneSurface, bystanders
from .portal import Portal
from .pose import Pose
from .posing import freeze_materials, held_at, take_pose
from .query import Query, Reading, Sample
from .read_geometry import read_geometry
from .read_material import read_material
from .read_modifiers import read_effects
from .read_scene import read_inventory
from .references import broken_references
from .shader import ShaderGraph, Tap, is_normal
from .standin import StandIn
from .tree import Input

_MAX_PIXELS = 1 << 20
_MAX_AOVS = 24  # many more overflow the shader stack of Cycles 4.5, which then writes zeros


class Prober:
    """Takes over the open file: it rewires materials and re-poses objects for good.

    So export first. After that, one prober answers any number of queries about any number of files.
    """

    def __init__(self) -> None:
        self.inventory = read_inventory()
        self.stand_in = StandIn()
        self._home, self._home_layer = bpy.context.scene, bpy.context.view_layer
        self._objects = {obj.name_full: obj for obj in bpy.data.objects}
        self._materials = {material.name_full: material for material in bpy.data.materials}
        self._numbers = {name: number for number, name in enumerate(self._objects, 1)}
        self._shaders: dict[str, ShaderGraph] = {}
        self._instrumented: dict[str, Instrumented] = {}
        self._effects: dict[str, ModifierEffect] = {}
        self._posed: Pose | None = None

    def go_to_frame(self, frame: int) -> None:
        """Materials are seen at the artist's frame, unless this is called before any is read."""
        if not self._shaders and self._home.frame_current != frame:
            self._home.frame_set(frame)

    def modifier_effects(self, objects: Iterable[str]) -> dict[str, ModifierEffect]:
        """For those of these objects that the artist sees with modifiers. It changes nothing."""
        infos = ((name, self.inventory.objects[name]) for name in objects)
        names = [name for name, obj in infos if obj.shown_modifiers and obj.is_evaluated]
        if unread := [self._objects[name] for name in names if name not in self._effects]:
            self._effects |= read_effects(unread)
        return {name: self._effects[name] for name in names}

    def shader(self, material: str) -> ShaderGraph:
        """The material with this `name_full`, as it was before it was rewired."""
        if material not in self._shaders:
            self._shaders[material] = ShaderGraph(read_material(self._materials[material]))
        return self._shaders[material]

    def geometry(self, pose: Pose) -> list[SceneSurface]:
        """All that the scenes draw in a pose, hidden objects too."""
        self._take(pose)
        objects = self.inventory.objects
        self._portal.show(self._objects[name] for name, obj in objects.items() if obj.in_scene)
        return read_geometry(self._portal.scene.view_layers[0], objects)

    def read(self, queries: Sequence[Query], pose: Pose) -> list[Reading]:
        if pose.placement == "file":
            return self._read(queries, pose)
        queries, matrices = self._placed(queries, pose)
        with held_at(matrices if pose.placement == "origin" else {}):
            return self._read(queries, pose)

    def _read(self, queries: Sequence[Query], pose: Pose) -> list[Reading]:
        readings: dict[Query, Reading] = {}
        by_pixel, dressed = defaultdict(list), defaultdict(list)
        for query in queries:
            is_readable = any(self._can_read(shader, query, pose) for shader in query.shaders)
            if not is_readable or query.gap == np.inf:
                readings[query] = Reading()
            elif len(query.shaders) == 1 and not query.shaders[0].taps and not query.extra:
                everywhere = np.arange(len(query.points))
                readings[query] = Reading([Sample(query.shaders[0], everywhere, query.points)])
            elif not len(query.points) or query.size < 500 * query.ulp:
                readings[query] = Reading()
            elif query.wears:
                dressed[query.shaders[0]].append(query)
            else:
                by_pixel[query.bump_pixel].append(query)
        if len(by_pixel) > 1 and (flat := by_pixel.pop(None, None)):
            next(iter(by_pixel.values())).extend(flat)
        if by_pixel or dressed:
            self._take(pose)
        for pixel, group in by_pixel.items():
            for batch in batches(group, lambda query: len(query.points), _MAX_PIXELS):
                readings |= self._read_apart(batch, pose, pixel or 1.0)
        for shader, group in dressed.items():
            wearers = {self._objects[name] for query in group for name in query.owner.holders}
            with _wearing(self._materials[shader.name], wearers):
                readings |= self._read_apart(group, pose, group[0].bump_pixel or 1.0)
        return [readings[query] for query in queries]

    def _can_read(self, shader: ShaderGraph, query: Query, pose: Pose) -> bool:
        """Whether Cycles would show the material as the artist sees it."""
        holders = query.owner.holders
        if shader.obstacle or broken_references(shader, self.inventory, holders):
            return False
        effects = {} if pose.modifiers or not shader.attributes else self.modifier_effects(holders)
        return all(shader.attributes.isdisjoint(effect.attributes) for effect in effects.values())

    def _take(self, pose: Pose) -> None:
        if pose != self._posed:
            take_pose(pose, self._portal.scene)
            self._posed = pose

    def _placed(
        self, queries: Sequence[Query], pose: Pose
    ) -> tuple[list[Query], dict[Any, np.ndarray]]:
        """The same points where the pose wants their objects, and those objects' matrices."""
        holders = {
            query: self._objects[query.owner.name]
            for query in queries
            if len(query.owner.holders) == 1 and not query.owner.instancer
            if pose.placement == "scene" or not any(s.depends_on_position for s in query.shaders)
        }
        self._take(pose)
        self._portal.show(holders.values())
        layer = self._portal.scene.view_layers[0]
        layer.update()
        matrices = {
            obj: np.array(obj.evaluated_get(layer.depsgraph).matrix_world)
            for obj in holders.values()
        }
        for matrix in matrices.values() if pose.placement == "origin" else ():
            matrix[:3, 3] = 0

        def placed(query: Query) -> Query:
            points, axes = query.points, Y_UP_TO_Z_UP if pose.y_up else np.eye(4)
            instance = replace(points.instance, matrix=matrices[holders[query]] @ axes)
            return replace(query, points=Points(instance, points.triangles, points.weights))

        return [placed(query) if query in holders else query for query in queries], matrices

    @cached_property
    def _portal(self) -> Portal:
        for name, number in self._numbers.items():
            self._objects[name][OBJECT_NUMBER] = float(number)
        freeze_materials()
        portal = Portal()
        # View Layer attributes look in the view layer, the scene and the world, in that order.
        for holder in (self._home.world, self._home, self._home_layer):
            for key, value in holder.items() if holder else ():
                if not hasattr(value, "keys"):
                    portal.scene[key] = value
        render = portal.scene.render
        render.fps, render.fps_base = self._home.render.fps, self._home.render.fps_base
        if self._home.render.use_simplify:  # the exporter sees the viewport's subdivision
            render.use_simplify = True
            render.simplify_subdivision_render = self._home.render.simplify_subdivision
        return portal

    @cached_property
    def _witness(self) -> Any:
        return witness_group()

    @cached_property
    def _distance(self) -> Distance:
        return Distance()

    def _instrument(self, shader: ShaderGraph) -> Instrumented:
        if shader.name not in self._instrumented:
            material, number = self._materials[shader.name], len(self._instrumented) + 1
            self._instrumented[shader.name] = Instrumented(
                material, shader, number, self._witness, self._distance.tree
            )
        return self._instrumented[shader.name]

    def _read_apart(self, queries: list[Query], pose: Pose, pixel: float) -> dict[Query, Reading]:
        """Of objects in the same place one takes every hit, so those get renders of their own."""
        readings = self._render(queries, pose, pixel)
        if len({query.owner for query in queries}) == 1:
            return readings
        blocked = [t for t, r in readings.items() if r.found + r.covered < 0.99 * len(t.points)]
        groups = disjoint_groups(blocked)
        if len(groups) == 1 and len(blocked) == len(queries):
            return readings  # nothing was in the way
        for group in groups:
            readings |= self._render(group, pose, pixel)
        return readings

    def _render(self, queries: list[Query], pose: Pose, pixel: float) -> dict[Query, Reading]:
        owners = dict.fromkeys(query.owner for query in queries)
        shaders = dict.fromkeys(shader for query in queries for shader in query.shaders)
        for material in {material for owner in owners for material in owner.materials}:
            self._instrument(self.shader(material))  # so that it cannot be seen through
        taps = {(shader, tap) for shader in shaders for tap in shader.taps}
        taps |= {
            (s, tap) for q in queries for s in q.shaders for tap in _extra(q, s) if _varies(tap)
        }
        for shader in shaders:
            self._instrument(shader)
        tapped = sorted({self._instrument(shader).aov(tap) for shader, tap in taps})

        self._distance.vary(any(query.varied_views and query.eye is None for query in queries))

        shown = {self._objects[name] for owner in owners for name in owner.shown}
        scenery = set()
        if any(shader.uses("AmbientOcclusion") for shader in shaders):
            scenery = {obj for obj in self._home.objects if obj.type == "MESH"} - shown
        self._portal.show(shown | scenery)
        unseen = scenery | {self._objects[name] for name in bystanders(owners, self.inventory)}
        _set_visible(unseen, False)

        offsets = [query.offset for query in queries]
        views = np.hstack([query.views for query in queries])
        origins = np.hstack(
            [t.points.position + t.views * d for t, d in zip(queries, offsets, strict=True)]
        )
        aovs = [*WITNESS_AOVS.items(), *tapped]
        passes: dict[str, np.ndarray] = {}
        shifts = {(q.shaders[0], node): m for q in queries for node, m in q.shifts.items()}
        with ExitStack() as shifted:
            for (shader, node), matrix in shifts.items():
                shifted.enter_context(self._instrument(shader).shifted(node, matrix))
            for start in range(0, len(aovs), _MAX_AOVS):
                some = dict(aovs[start:][:_MAX_AOVS])
                passes |= self._portal.render(origins, -views, some, pixel)
        _set_visible(unseen, True)

        readings, start = {}, 0
        for query, offset in zip(queries, offsets, strict=True):
            end = start + len(query.points)
            own = {name: values[..., start:end] for name, values in passes.items()}
            readings[query], start = self._confirm(query, pose, own, offset), end
        return readings

    def _confirm(
        self, query: Query, pose: Pose, passes: dict[str, np.ndarray], offset: float
    ) -> Reading:
        """Keeps the hits that are on the right object, material, side and triangle."""
        (material, holder, instancer), (u, v, length), (s, t, _) = (passes[n] for n in WITNESS_AOVS)
        uv = np.stack([s, 1 - t])
        owner = query.owner
        material = np.abs(material) if query.any_face else material * query.sides
        is_own = (material != 0) & (length < 1.9 * offset)
        if owner.holders:
            is_own &= np.isin(holder, [self._numbers[obj] for obj in owner.holders])
        if owner.instancer:
            is_own &= np.isin(instancer, [self._numbers[obj] for obj in owner.shown])
        is_there = is_own & (length > 0.1 * offset)

        if not (query.any_face or query.gap):
            is_there = on_own_triangle(query.points, is_there, (u, v), uv)

        reading = Reading()
        for shader in dict.fromkeys(query.shaders):
            indices = np.flatnonzero(is_there & (material == self._instrument(shader).number))
            if len(indices) and self._can_read(shader, query, pose):
                sample = self._sample(query, shader, indices, passes)
                reading.samples.append(replace(sample, uv=uv[:, indices]))
        reading.covered = int(is_own.sum()) - reading.found
        return reading

    def _sample(
        self, query: Query, shader: ShaderGraph, indices: np.ndarray, passes: dict[str, np.ndarray]
    ) -> Sample:
        def values(tap: Tap) -> np.ndarray:
            if isinstance(tap, Input) and not _varies(tap):
                return column(tap.constant).repeat(len(indices), axis=-1)
            name, _ = self._instrument(shader).aov(tap)
            return np.nan_to_num(passes[name] * (query.sides if is_normal(tap) else 1))[
                ..., indices
            ]

        points = query.points if len(indices) == len(query.points) else query.points.take(indices)
        extra = {socket: values(socket) for socket in _extra(query, shader)}
        return Sample(shader, indices, points, [values(tap) for tap in shader.taps], extra)


def _extra(query: Query, shader: ShaderGraph) -> list[Input]:
    return [socket for socket in query.extra if socket.node in shader.material.nodes]


def _varies(socket: Input) -> bool:
    return socket.constant is None or socket.has_default_coordinates


@contextmanager
def _wearing(material: Any, objects: Iterable[Any]) -> Iterator[None]:
    worn = [(slot, slot.link, slot.material) for obj in objects for slot in obj.material_slots]
    for slot, _, _ in worn:
        slot.link, slot.material = "OBJECT", material
    yield
    for slot, link, own in worn:
        slot.material, slot.link = own, link


def _set_visible(objects: Iterable[Any], visible: bool) -> None:
    for obj in objects:
        obj.visible_camera = visible
