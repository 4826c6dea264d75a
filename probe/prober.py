"""Reads the inputs of materials at points on the real objects, many objects to a render."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property, partial

import bpy
import numpy as np

from ..batching import batches
from ..gltf.surface import Points
from .cycles.distance import Distance
from .cycles.hits import reading_of, taps_for
from .cycles.instrument import WITNESS_AOVS, Instrumented, witness_group
from .cycles.overlaps import disjoint_groups
from .cycles.stage import Stage
from .cycles.standin import StandIn
from .images import image_file
from .material.references import broken_references
from .material.shader import ShaderGraph
from .query import Query, Reading, Sample
from .scene.modifiers import ModifierEffect
from .scene.owners import SceneSurface
from .scene.pose import Pose
from .scene.timeline import Timeline
from .snapshot.geometry import read_geometry
from .snapshot.material import read_material
from .snapshot.modifiers import read_effects
from .snapshot.openness import Occluders
from .snapshot.scene import read_inventory

_MAX_PIXELS = 1 << 20
_MAX_AOVS = 24  # many more overflow the shader stack of Cycles 4.5, which then writes zeros


class Prober:
    """Takes over the open file: it rewires materials and re-poses objects for good.

    So export first. After that, one prober answers any number of queries about any number of files.
    """

    def __init__(self) -> None:
        self.inventory = read_inventory()
        self.stand_in = StandIn()
        self._stage = Stage(self.inventory)
        self._materials = {material.name_full: material for material in bpy.data.materials}
        self._shaders: dict[str, ShaderGraph] = {}
        self._instrumented: dict[str, Instrumented] = {}
        self._witness = cache(witness_group)
        self._effects: dict[str, ModifierEffect] = {}
        self._geometry: dict[Pose, list[SceneSurface]] = {}
        self._occluders: dict[Pose, Occluders] = {}

    @property
    def timeline(self) -> Timeline:
        return self._stage.timeline

    def modifier_effects(self, objects: Iterable[str]) -> dict[str, ModifierEffect]:
        """For those of these objects that the artist sees with modifiers. It changes nothing."""
        infos = ((name, self.inventory.objects[name]) for name in objects)
        names = [name for name, obj in infos if obj.shown_modifiers and obj.is_evaluated]
        if unread := [self._stage.objects[name] for name in names if name not in self._effects]:
            self._effects |= read_effects(unread)
        return {name: self._effects[name] for name in names}

    def shader(self, material: str) -> ShaderGraph:
        """The material with this `name_full`, as it was before it was rewired."""
        if material not in self._shaders:
            self._shaders[material] = ShaderGraph(read_material(self._materials[material]))
        return self._shaders[material]

    def image_file(self, name: str) -> bytes | None:
        """The file of the image with this `name_full`."""
        return image_file(next(image for image in bpy.data.images if image.name_full == name))

    def geometry(self, pose: Pose) -> list[SceneSurface]:
        """All that the scenes draw in a pose, hidden objects too."""
        if (pose := replace(pose, placement="file", material_frame=None)) not in self._geometry:
            objects = self.inventory.objects
            placed = (name for name, obj in objects.items() if obj.in_scene)
            self._geometry[pose] = read_geometry(self._stage.layer_with(placed, pose), objects)
        return self._geometry[pose]

    def shapes(self, names: Iterable[str], pose: Pose) -> list[SceneSurface]:
        """What these objects draw in a pose, with the normals that a picture needs."""
        layer = self._stage.layer_with(names, pose)
        return read_geometry(layer, self.inventory.objects, with_normals=True)

    def openness(self, points: Points, pose: Pose) -> float:
        """The mean share of the sky that the scene leaves in sight of these points."""
        if (pose := replace(pose, material_frame=None)) not in self._occluders:
            objects = self.inventory.objects
            shown = [s.instance for s in self.geometry(pose) if not objects[s.name].is_hidden]
            self._occluders[pose] = Occluders(shown)
        return self._occluders[pose].openness(points)

    def read(self, queries: Sequence[Query], pose: Pose) -> list[Reading]:
        with self._stage.placing(queries, pose) as placed:
            readings = self._read(placed, pose)
        if (frame := pose.material_frame) is not None:
            keyed = partial(self.timeline.keyed, frame=frame)
            for reading in readings:
                reading.samples = [replace(s, keyed=keyed(s.shader)) for s in reading.samples]
        return readings

    def _read(self, queries: Sequence[Query], pose: Pose) -> list[Reading]:
        readings: dict[Query, Reading] = {}
        by_pixel, dressed = defaultdict(list), defaultdict(list)
        for query in queries:
            is_readable = any(self._can_read(shader, query, pose) for shader in query.shaders)
            if not is_readable or query.gap == np.inf:
                readings[query] = Reading()
            elif query.is_known:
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
            self._stage.take(pose)
        for pixel, group in by_pixel.items():
            for batch in batches(group, lambda query: len(query.points), _MAX_PIXELS):
                readings |= self._read_apart(batch, pose, pixel or 1.0)
        for shader, group in dressed.items():
            wearers = {name for query in group for name in query.owner.holders}
            with self._stage.wearing(self._materials[shader.name], wearers):
                readings |= self._read_apart(group, pose, group[0].bump_pixel or 1.0)
        return [readings[query] for query in queries]

    def _can_read(self, shader: ShaderGraph, query: Query, pose: Pose) -> bool:
        """Whether Cycles would show the material as the artist sees it."""
        holders = query.owner.holders
        if shader.obstacle or broken_references(shader, self.inventory, holders):
            return False
        effects = {} if pose.modifiers or not shader.attributes else self.modifier_effects(holders)
        return all(shader.attributes.isdisjoint(effect.attributes) for effect in effects.values())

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
        blocked = [q for q, r in readings.items() if r.found + r.covered < 0.99 * len(q.points)]
        groups = disjoint_groups(blocked)
        if len(groups) == 1 and len(blocked) == len(queries):
            return readings  # nothing was in the way
        for group in groups:
            readings |= self._render(group, pose, pixel)
        return readings

    def _render(self, queries: list[Query], pose: Pose, pixel: float) -> dict[Query, Reading]:
        owners = dict.fromkeys(query.owner for query in queries)
        for material in {material for owner in owners for material in owner.materials}:
            self._instrument(self.shader(material))  # so that it cannot be seen through
        shaders = {s: self._instrument(s) for query in queries for s in query.shaders}
        taps = {(s, tap) for query in queries for s in query.shaders for tap in taps_for(query, s)}
        aovs = [*WITNESS_AOVS.items(), *sorted({shaders[s].aov(tap) for s, tap in taps})]
        shifts = {(q.shaders[0], node): m for q in queries for node, m in q.shifts.items()}
        self._distance.vary(any(query.varied_views and query.eye is None for query in queries))

        views = np.hstack([query.views for query in queries])
        origins = np.hstack([q.points.position + q.views * q.offset for q in queries])
        passes: dict[str, np.ndarray] = {}
        with ExitStack() as set_up:
            needs_scenery = any(shader.uses("AmbientOcclusion") for shader in shaders)
            set_up.enter_context(self._stage.showing(owners, needs_scenery))
            for (shader, node), matrix in shifts.items():
                set_up.enter_context(shaders[shader].shifted(node, matrix))
            for start in range(0, len(aovs), _MAX_AOVS):
                some = dict(aovs[start:][:_MAX_AOVS])
                passes |= self._stage.portal.render(origins, -views, some, pixel)

        readings, start = {}, 0
        for query in queries:
            end = start + len(query.points)
            own = {name: values[..., start:end] for name, values in passes.items()}
            readable = {s: shaders[s] for s in query.shaders if self._can_read(s, query, pose)}
            readings[query], start = reading_of(query, own, readable, self._stage.numbers), end
        return readings
