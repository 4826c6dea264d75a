"""The surface bake of a .blend file, with Cycles' own values. It runs in a background Blender."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blendfile import open_blend
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf.surface import Points, scatter
from ...imaging.raster import BATCH
from ...probe.cycles.posing import take_pose
from ...probe.material.references import require_whole
from ...probe.meaning.fit import nearest_parameters
from ...probe.prober import Prober
from ...probe.query import Query
from ...probe.scene.owners import Owner
from ...probe.scene.pose import Pose
from ...probe.texels import read_texels
from ...progress import Progress, part
from ..cycles.visibility import rendered_objects
from ..lighting.ambient import Ambient
from ..lighting.sky import Sky
from ..options import SurfaceOptions
from .ambient import bake_ambient
from .baker import Baker
from .blend_lights import camera_and_lamps, sky_of
from .blend_meshes import BAKED_UVS, Placed, placed_objects
from .objects import (
    FEW_POINTS,
    BakedObject,
    BakedPart,
    Reader,
    is_mostly_clear,
    joined,
    require_objects,
)
from .shading import Viewing, in_scene, is_lit, require_light

_NO_MATERIAL = Parameters.of(base_color=(0.8, 0.8, 0.8), metallic=0, roughness=0.5)
"""Blender's default surface."""


class _Reading(NamedTuple):
    """The scene, ready to be baked. It lasts until another file is opened."""

    objects: list[BakedObject]
    parts: list[BakedPart]
    """Those of the objects, and of whatever else casts shadows on them."""
    viewing: Viewing


def bake(path: Path, output: Path, options: SurfaceOptions, progress: Progress) -> list[Path]:
    progress(0.0, "Reading the scene")
    open_blend(path)
    panorama, environment = sky_of(options) if is_lit(options) else (np.zeros(0), "")
    skies = [Sky(panorama)] if environment else []
    objects, parts, viewing = _read_scene(Viewing(options, skies))
    start = 0.05
    if objects and is_lit(options) and options.mode == "scene":
        # Reading materials rewires them for good, so the light is baked in a fresh copy.
        open_blend(path)
        wanted, start = {one for obj in objects for one in obj.parts}, 0.5
        is_wanted, lighting = [one in wanted for one in parts], part(progress, 0.05, start)
        maps = bake_ambient(parts, is_wanted, panorama, viewing.camera, options.size, lighting)
        require_light(bool(viewing.sources) or maps[0].typical > 0)  # Something may glow.
        open_blend(path)
        objects, parts, viewing = _read_scene(Viewing(options, skies))
        viewing = replace(viewing, ambient=Ambient([one.instance for one in parts], *maps, skies))
    return Baker(viewing, environment, renders=True).write(
        objects, output, part(progress, start, 1)
    )


def _read_scene(viewing: Viewing) -> _Reading:
    scene, options = bpy.context.scene, viewing.options
    rendered = rendered_objects(bpy.context.view_layer)
    if options.objects:
        wanted = {obj for obj in scene.objects if obj.name_full in options.objects}
    else:  # A model should not show the cutters and cages that a render leaves out.
        wanted = rendered if options.format == "glb" else set(scene.objects)
    is_in_scene = is_lit(options) and options.mode == "scene"

    pose = Pose(scene.frame_current, modifiers=True, rest=False, y_up=False)
    _reveal(scene, pose)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    casters = {obj for obj in rendered if obj.visible_shadow and is_in_scene}
    placed = placed_objects(depsgraph, options.uv, wanted | casters)
    require_objects(options.objects, {one.top.name_full for one in placed})
    camera, lamps = camera_and_lamps(depsgraph, rendered) if is_in_scene else (None, [])

    materials = _Materials(pose, replace(viewing, camera=camera))
    parts = list(zip(placed, materials.parts(placed, wanted), strict=True))
    if is_in_scene:
        shading = [part for one, own in parts if one.top in casters for part in own]
        viewing = in_scene(viewing, camera, lamps, shading)
    objects = [_object(one.name, own, options) for one, own in parts if one.top in wanted]
    return _Reading(objects, [one for _, own in parts for one in own], viewing)


def _reveal(scene: Any, pose: Pose) -> None:
    """Makes Blender evaluate every object of the scene, however it was hidden."""
    for obj in set(scene.objects) - set(scene.collection.objects):
        scene.collection.objects.link(obj)
    take_pose(pose, scene, scene)
    for balls in bpy.data.metaballs:
        balls.render_resolution = balls.resolution
    bpy.context.view_layer.update()
    for obj in scene.objects:
        obj.hide_set(False)


def _object(name: str, parts: list[BakedPart], options: SurfaceOptions) -> BakedObject:
    if options.uv and not all(one.instance.primitive.has(f"TEXCOORD_{BAKED_UVS}") for one in parts):
        raise BrdfError(f'"{name}" has no UV map "{options.uv}"')
    return BakedObject(name, parts, BAKED_UVS)


class _Materials:
    """Reads them through Cycles."""

    def __init__(self, pose: Pose, viewing: Viewing) -> None:
        self._prober, self._pose, self._viewing = Prober(), pose, viewing

    def parts(self, placed: list[Placed], wanted: set[Any]) -> list[list[BakedPart]]:
        """Those of each. A broken material is refused, unless it only casts a shadow."""
        found: list[list[BakedPart]] = []
        queries = {}
        for one in placed:
            found.append([])
            owner = self._owner(one)
            for (_, material), copies in one.copies.items():
                instance = joined(copies)
                if material is None:
                    found[-1].append(BakedPart(instance, lambda: _read_default, double_sided=True))
                    continue
                shaders = (self._prober.shader(material.name_full),)
                if one.top in wanted:
                    require_whole(shaders[0], self._prober.inventory, owner.holders)
                points = scatter(instance, FEW_POINTS)
                query = Query(points, owner, shaders, varied_views=False, any_face=True)
                reader = partial(self._reader, query)
                found[-1].append(BakedPart(instance, reader, not material.use_backface_culling))
                queries[found[-1][-1]] = query
        clear = self._mostly_clear(queries) if is_lit(self._viewing.options) else set()
        return [[replace(part, casts_shadows=part not in clear) for part in own] for own in found]

    def _owner(self, placed: Placed) -> Owner:
        """Any face in the right place with the right material will do, so none is singled out."""
        top, scene = placed.top, bpy.context.scene
        melting = [obj for obj in scene.objects if obj.type == top.type == "META"]
        children = [obj for obj in placed.sources if obj.parent == top]
        shown = [obj.name_full for obj in (top, *melting, *children)]
        is_lone = len(placed.sources) == 1 and top.instance_type == "COLLECTION"
        holders = [obj.name_full for obj in placed.sources if is_lone or placed.sources == {top}]
        return Owner.among(
            self._prober.inventory, shown, holders, top.name_full if is_lone else None
        )

    def _mostly_clear(self, queries: dict[BakedPart, Query]) -> set[BakedPart]:
        readings = self._prober.read(list(queries.values()), self._pose)
        return {
            part
            for part, reading in zip(queries, readings, strict=True)
            if any(is_mostly_clear(nearest_parameters(sample)) for sample in reading.samples)
        }

    def _reader(self, query: Query) -> Reader:
        return partial(self._read, query)

    def _read(
        self, query: Query, points: Points
    ) -> Iterator[tuple[np.ndarray, Points, Parameters]]:
        eye = self._viewing.view(points) if query.shaders[0].depends_on_view else None
        asked = [(replace(query, points=points, eye=eye), self._pose)]
        for _, sample in read_texels(self._prober, asked):
            for start in range(0, len(sample.indices), BATCH):
                some = sample.take(slice(start, start + BATCH))
                yield some.indices, some.points, nearest_parameters(some)


def _read_default(points: Points) -> Iterator[tuple[slice, Points, Parameters]]:
    for start in range(0, len(points), BATCH):
        some = points.take(block := slice(start, start + BATCH))
        yield block, some, replace(_NO_MATERIAL, normal=some.normal, clearcoat_normal=some.normal)
