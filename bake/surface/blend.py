"""The surface bake of a .blend file, with Cycles' own values. It runs in a background Blender."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blendfile import open_blend, values
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...imaging import raster
from ...probe.fit import nearest_parameters
from ...probe.owners import Owner
from ...probe.pose import Pose
from ...probe.posing import take_pose
from ...probe.prober import Prober
from ...probe.query import Query
from ...probe.references import require_whole
from ...probe.shader import ShaderGraph
from ...progress import Progress, part
from .baker import Baker, Subject, require_objects
from .maps import Reader
from .options import SurfaceOptions
from .scene_lights import rendered_objects, scene_rig
from .shading import Viewing

_POINTS_PER_RENDER = 1 << 20
_EDGE_MARGINS = (1e-5, 1e-3, 3e-2)
"""A ray aimed at an edge may meet the face beside it. Then it is aimed further in."""

_CURVES = ("CURVE", "FONT", "SURFACE", "META")
_NO_MATERIAL = Parameters.of(base_color=(0.8, 0.8, 0.8), metallic=0, roughness=0.5)
"""Blender's default surface."""


def bake(path: Path, folder: Path, options: SurfaceOptions, progress: Progress) -> list[Path]:
    progress(0.0, "Reading the scene")
    open_blend(path)
    scene = bpy.context.scene
    rendered = rendered_objects(bpy.context.view_layer)
    pose = Pose(scene.frame_current, modifiers=True, rest=False, y_up=False)
    _reveal(scene, pose)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    viewing = Viewing(options, scene_rig(depsgraph, rendered) if options.mode == "scene" else None)
    subjects = _Gatherer(options, viewing, pose).subjects(depsgraph)
    baker = Baker(options, viewing, batch=_POINTS_PER_RENDER)
    return baker.write(subjects, folder, part(progress, 0.05, 1))


def _reveal(scene: Any, pose: Pose) -> None:
    """Makes Blender evaluate every object of the scene, however it was hidden."""
    for obj in set(scene.objects) - set(scene.collection.objects):
        scene.collection.objects.link(obj)
    take_pose(pose, scene)
    for balls in bpy.data.metaballs:
        balls.render_resolution = balls.resolution
    bpy.context.view_layer.update()
    for obj in scene.objects:
        obj.hide_set(False)


class _Gatherer:
    """Takes each object as the viewport has it: modified, posed and at the current frame."""

    def __init__(self, options: SurfaceOptions, viewing: Viewing, pose: Pose) -> None:
        self._options, self._viewing, self._pose = options, viewing, pose
        self._prober = Prober()
        self._materials: dict[Instance, Any] = {}

    def subjects(self, depsgraph: Any) -> list[Subject]:
        wanted, subjects, found, scatterers = self._options.objects, [], set(), set()
        for placed in depsgraph.object_instances:
            obj = placed.object.original
            parent = placed.parent.original if placed.is_instance else None
            top = parent or obj
            if placed.object.type not in ("MESH", *_CURVES) or (
                wanted and top.name_full not in wanted
            ):
                continue
            if parent and parent.instance_type != "COLLECTION":
                if obj != parent or obj.type not in _CURVES:  # a curve instances its own mesh
                    scatterers.add(parent.name_full)
            elif not (parent and obj.type != placed.object.type):
                name = f"{parent.name_full}_{obj.name}" if parent else obj.name_full
                shown = [other.name_full for other in (top, *_melting_into(top))]
                owner = Owner.among(
                    self._prober.inventory, shown, [obj.name_full], parent and parent.name_full
                )
                if subject := self._subject(name, placed, owner):
                    subjects.append(subject)
                    found.add(top.name_full)
        for name in sorted(scatterers):
            warnings.warn(f'the instances on "{name}" are left out: make them real', stacklevel=2)
        require_objects(wanted, found)
        return sorted(subjects, key=lambda subject: subject.name)

    def _subject(self, name: str, placed: Any, owner: Owner) -> Subject | None:
        evaluated, matrix = placed.object, np.array(placed.matrix_world)
        mesh = evaluated.to_mesh()
        if mesh is None or not mesh.polygons:
            return None
        layers = sorted(mesh.uv_layers, key=lambda layer: not layer.active_render)
        uv_set = self._uv_set(name, mesh, [layer.name for layer in layers])
        corners = values(mesh.loop_triangles, "loops", 3, np.int32)
        vertices = values(mesh.loops, "vertex_index", 1, np.int32)[:, 0]
        attributes = {
            "POSITION": values(mesh.vertices, "co", 3)[vertices],
            "NORMAL": values(mesh.corner_normals, "vector", 3),
        }
        for index in {0, uv_set} & set(range(len(layers))):  # set 0 gives the tangents
            uvs = np.nan_to_num(values(layers[index].uv, "vector", 2), posinf=0, neginf=0)
            attributes[f"TEXCOORD_{index}"] = uvs * np.array([1, -1], np.float32) + np.array(
                [0, 1], np.float32
            )

        worn = [slot.material for slot in evaluated.material_slots] or [None]
        slots = values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
        slots, parts = slots.clip(0, len(worn) - 1), []
        for slot in np.unique(slots):
            own = corners[slots == slot].ravel()
            primitive = Primitive({key: rows[own].T.copy() for key, rows in attributes.items()})
            instance = Instance((name,), 0, matrix, primitive)
            if instance.areas().any():
                parts.append(instance)
                self._materials[instance] = worn[slot] and worn[slot].original
        evaluated.to_mesh_clear()
        return Subject(name, parts, uv_set, partial(self._reader, owner)) if parts else None

    def _uv_set(self, name: str, mesh: Any, layers: list[str]) -> int:
        """Where the UV map to bake to stands in `layers`. As in Cycles, it is the active one."""
        asked = self._options.uv
        if asked is None:
            return layers.index(mesh.uv_layers.active.name) if mesh.uv_layers.active else 0
        if asked in layers:
            return layers.index(asked)
        if asked.isdecimal() and int(asked) < len(layers):
            return layers.index(mesh.uv_layers[int(asked)].name)
        raise BrdfError(f'"{name}" has no UV map "{asked}"')

    def _reader(self, owner: Owner, instance: Instance) -> Reader:
        if (material := self._materials[instance]) is None:
            return _read_default
        shader = self._prober.shader(material.name_full)
        require_whole(shader, self._prober.inventory, owner.holders)
        return partial(self._read, owner, shader)

    def _read(
        self, owner: Owner, shader: ShaderGraph, points: Points
    ) -> Iterator[tuple[np.ndarray, Points, Parameters]]:
        waiting = np.arange(len(points))
        for margin in _EDGE_MARGINS:
            weights = np.maximum(points.weights[:, waiting], margin).astype(np.float64)
            aimed = Points(points.instance, points.triangles[waiting], weights / weights.sum(0))
            eye = self._viewing.view(aimed) if shader.depends_on_view else None
            query = Query(aimed, owner, (shader,), varied_views=False, eye=eye, any_face=True)
            missed = np.ones(len(waiting), bool)
            for sample in self._prober.read([query], self._pose)[0].samples:
                missed[sample.indices] = False
                for start in range(0, len(sample.indices), raster.BATCH):
                    some = sample.take(slice(start, start + raster.BATCH))
                    yield waiting[some.indices], some.points, nearest_parameters(some)
            if not len(waiting := waiting[missed]):
                return


def _melting_into(obj: Any) -> list[Any]:
    """Metaballs make one surface together."""
    others = bpy.context.scene.objects if obj.type == "META" else ()
    return [other for other in others if other.type == "META"]


def _read_default(points: Points) -> Iterator[tuple[slice, Points, Parameters]]:
    yield (
        slice(None),
        points,
        replace(_NO_MATERIAL, normal=points.normal, clearcoat_normal=points.normal),
    )
