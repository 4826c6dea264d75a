"""The user's objects in the probe's own scene: which are shown, how posed, and how dressed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...gltf.nodes import Y_UP_TO_Z_UP
from ...gltf.surface import Points
from ..query import Query
from ..scene.inventory import Inventory
from ..scene.owners import Owner, bystanders
from ..scene.pose import Pose
from ..scene.timeline import Timeline
from ..snapshot.timeline import read_timeline
from .curves import HeldMaterials
from .instrument import OBJECT_NUMBER
from .portal import Portal
from .posing import changing, held_at, take_pose


class Stage:
    """It changes nothing until its portal is first needed. Objects go by `name_full`."""

    def __init__(self, inventory: Inventory) -> None:
        self.home, self._home_layer = bpy.context.scene, bpy.context.view_layer
        self.objects = {obj.name_full: obj for obj in bpy.data.objects}
        self.numbers = {name: number for number, name in enumerate(self.objects, 1)}
        self._inventory = inventory
        self._pose: Pose | None = None

    @cached_property
    def timeline(self) -> Timeline:
        return read_timeline()

    @cached_property
    def portal(self) -> Portal:
        for name, number in self.numbers.items():
            self.objects[name][OBJECT_NUMBER] = float(number)
        timeline, portal = self.timeline, Portal()
        # View Layer attributes look in the view layer, the scene and the world, in that order.
        for holder in (self.home.world, self.home, self._home_layer):
            for key, value in holder.items() if holder else ():
                if not hasattr(value, "keys"):
                    portal.scene[key] = value
        self._materials = HeldMaterials(timeline, portal.scene)
        render, own = portal.scene.render, self.home.render
        render.fps, render.fps_base = own.fps, own.fps_base
        if own.use_simplify:  # the exporter sees the viewport's subdivision
            render.use_simplify = True
            render.simplify_subdivision_render = own.simplify_subdivision
        return portal

    def take(self, pose: Pose) -> None:
        if (of_objects := replace(pose, material_frame=None)) != self._pose:
            take_pose(pose, self.portal.scene, self.home)
            self._pose = of_objects
        self._materials.show(pose.material_frame)

    def layer_with(self, names: Iterable[str], pose: Pose) -> Any:
        """A view layer that holds just these objects."""
        self.take(pose)
        self.portal.show(self.objects[name] for name in names)
        return self.portal.scene.view_layers[0]

    @contextmanager
    def showing(self, owners: Collection[Owner], with_scenery: bool) -> Iterator[None]:
        """Scenery is the rest of the scene, which rays pass through but ambient occlusion sees."""
        shown = {self.objects[name] for owner in owners for name in owner.shown}
        scenery = (
            {obj for obj in self.home.objects if obj.type == "MESH"} if with_scenery else set()
        )
        self.portal.show(shown | scenery)
        in_the_way = {self.objects[name] for name in bystanders(owners, self._inventory)}
        with changing() as change:
            for obj in scenery - shown | in_the_way:
                change(obj, "visible_camera", False)
            yield

    @contextmanager
    def wearing(self, material: Any, names: Iterable[str]) -> Iterator[None]:
        with changing() as change:
            for slot in (slot for name in names for slot in self.objects[name].material_slots):
                change(slot, "link", "OBJECT")
                change(slot, "material", material)
            yield

    @contextmanager
    def placing(self, queries: Sequence[Query], pose: Pose) -> Iterator[Sequence[Query]]:
        """Gives the same points of the same meshes, where the pose wants their objects."""
        if pose.placement == "file":
            yield queries
            return
        movable = {
            query
            for query in queries
            if len(query.owner.holders) == 1 and not query.owner.instancer
            if pose.placement == "scene" or not any(s.depends_on_position for s in query.shaders)
        }
        names = {query.owner.name for query in movable}
        layer = self.layer_with(names, pose)
        layer.update()
        matrices = {
            name: np.array(self.objects[name].evaluated_get(layer.depsgraph).matrix_world)
            for name in names
        }
        moved = {}
        for name, matrix in matrices.items():
            if pose.placement == "origin":
                matrix[:3, 3] = 0
            if is_collapsed := np.linalg.matrix_rank(matrix[:3, :3]) < 2:
                matrix[:3, :3] = np.eye(3)
            if is_collapsed or pose.placement == "origin":
                moved[self.objects[name]] = matrix

        def placed(query: Query) -> Query:
            points, axes = query.points, Y_UP_TO_Z_UP if pose.y_up else np.eye(4)
            instance = replace(points.instance, matrix=matrices[query.owner.name] @ axes)
            return replace(query, points=Points(instance, points.triangles, points.weights))

        with held_at(moved):
            yield [placed(query) if query in movable else query for query in queries]
