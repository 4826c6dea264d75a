"""Reads the inputs of materials at points on the real objects, many objects to a render."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..batching import batches
from ..gltf.nodes import Y_UP_TO_Z_UP
from ..gltf.surface import Points
from .instrument import OBJECT_NUMBER, WITNESS_AOVS, instrument, tap_aovs, witness_group
from .overlaps import disjoint_groups, on_own_triangle
from .owners import bystanders
from .portal import Portal
from .pose import Pose, move_to_origin, take_pose
from .shader import Shader, is_normal
from .target import Reading, Sample, Target

_MAX_PIXELS = 1 << 20
_MAX_AOVS = 24  # many more overflow the shader stack of Cycles 4.5, which then writes zeros


class Prober:
    """Takes over the open file: it rewires materials and re-poses objects for good."""

    def __init__(self, has_fresh_uvs: bool = False) -> None:
        """`has_fresh_uvs` says that the points' UVs were just taken from this very scene."""
        self._has_fresh_uvs = has_fresh_uvs
        self._home, self._home_layer = bpy.context.scene, bpy.context.view_layer
        self._numbers = {obj: number for number, obj in enumerate(bpy.data.objects, 1)}
        self._shaders: dict[Any, Shader] = {}
        self._instrumented: dict[Shader, int] = {}
        self._posed: Pose | None = None

    def shader(self, material: Any) -> Shader:
        if material not in self._shaders:
            self._shaders[material] = Shader(material)
        return self._shaders[material]

    def read(self, targets: Sequence[Target], pose: Pose) -> list[Reading]:
        if pose.placement != "file":
            targets = self._placed(targets, pose)
        readings: dict[Target, Reading] = {}
        by_pixel, dressed = defaultdict(list), defaultdict(list)
        for target in targets:
            if all(shader.obstacle for shader in target.shaders):
                readings[target] = Reading()
            elif len(target.shaders) == 1 and not target.shaders[0].taps:  # nothing to measure
                everywhere = np.arange(len(target.points))
                readings[target] = Reading([Sample(target.shaders[0], everywhere, target.points)])
            elif not len(target.points) or target.size < 500 * target.ulp:
                readings[target] = Reading()
            elif target.wears:
                dressed[target.shaders[0]].append(target)
            else:
                by_pixel[target.bump_pixel].append(target)
        if len(by_pixel) > 1 and (flat := by_pixel.pop(None, None)):
            next(iter(by_pixel.values())).extend(flat)
        if by_pixel or dressed:
            self._take(pose)
        for pixel, group in by_pixel.items():
            for batch in batches(group, lambda target: len(target.points), _MAX_PIXELS):
                readings |= self._read_apart(batch, pose, pixel or 1.0)
        for shader, group in dressed.items():
            with _wearing(shader.material, {obj for t in group for obj in t.owner.holders}):
                readings |= self._read_apart(group, pose, group[0].bump_pixel or 1.0)
        return [readings[target] for target in targets]

    def _take(self, pose: Pose) -> None:
        if pose != self._posed:
            take_pose(pose, self._portal.scene)
            self._posed = pose

    def _placed(self, targets: Sequence[Target], pose: Pose) -> list[Target]:
        """The same points of the same meshes, where the pose wants their objects."""
        holders = {
            target: next(iter(target.owner.holders))
            for target in targets
            if len(target.owner.holders) == 1 and not target.owner.instancer
            if pose.placement == "scene" or not any(s.depends_on_position for s in target.shaders)
        }
        self._take(pose)
        self._portal.show(holders.values())
        layer = self._portal.scene.view_layers[0]
        layer.update()
        matrices = {
            obj: np.array(obj.evaluated_get(layer.depsgraph).matrix_world)
            for obj in holders.values()
        }
        for obj, matrix in matrices.items() if pose.placement == "origin" else ():
            move_to_origin(obj, matrix)

        def placed(target: Target) -> Target:
            points, axes = target.points, Y_UP_TO_Z_UP if pose.y_up else np.eye(4)
            instance = replace(points.instance, matrix=matrices[holders[target]] @ axes)
            return replace(target, points=Points(instance, points.triangles, points.weights))

        return [placed(target) if target in holders else target for target in targets]

    @cached_property
    def _portal(self) -> Portal:
        for obj, number in self._numbers.items():
            obj[OBJECT_NUMBER] = float(number)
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

    def _read_apart(self, targets: list[Target], pose: Pose, pixel: float) -> dict[Target, Reading]:
        """Of objects in the same place one takes every hit, so those get renders of their own."""
        readings = self._render(targets, pose, pixel)
        if len({target.owner for target in targets}) == 1:
            return readings
        blocked = [t for t, r in readings.items() if r.found + r.covered < 0.99 * len(t.points)]
        groups = disjoint_groups(blocked)
        if len(groups) == 1 and len(blocked) == len(targets):
            return readings  # nothing was in the way
        for group in groups:
            readings |= self._render(group, pose, pixel)
        return readings

    def _render(self, targets: list[Target], pose: Pose, pixel: float) -> dict[Target, Reading]:
        owners = dict.fromkeys(target.owner for target in targets)
        shaders = dict.fromkeys(shader for target in targets for shader in target.shaders)
        neighbours = (self.shader(m) for owner in owners for m in owner.materials)
        for shader in (*shaders, *neighbours):
            if shader not in self._instrumented:
                self._instrumented[shader] = len(self._instrumented) + 1
                instrument(shader, self._instrumented[shader], self._witness)

        shown = {obj for owner in owners for obj in owner.shown}
        scenery = set()
        if any(shader.uses("AMBIENT_OCCLUSION") for shader in shaders):
            scenery = {obj for obj in self._home.objects if obj.type == "MESH"} - shown
        self._portal.show(shown | scenery)
        unseen = scenery | bystanders(owners)
        _set_visible(unseen, False)

        offsets = [max(16 * t.ulp, t.size * (1e-3 if pose.quantized else 1e-5)) for t in targets]
        views = np.hstack([target.views for target in targets])
        origins = np.hstack(
            [t.points.position + t.views * d for t, d in zip(targets, offsets, strict=True)]
        )
        aovs = [*WITNESS_AOVS.items(), *sorted({a for s in shaders for a in tap_aovs(s)})]
        passes: dict[str, np.ndarray] = {}
        for start in range(0, len(aovs), _MAX_AOVS):
            passes |= self._portal.render(origins, -views, dict(aovs[start:][:_MAX_AOVS]), pixel)
        _set_visible(unseen, True)

        readings, start = {}, 0
        for target, offset in zip(targets, offsets, strict=True):
            end = start + len(target.points)
            own = {name: values[..., start:end] for name, values in passes.items()}
            readings[target], start = self._confirm(target, own, offset), end
        return readings

    def _confirm(self, target: Target, passes: dict[str, np.ndarray], offset: float) -> Reading:
        """Keeps the hits that are on the right object, material, side and triangle."""
        (material, holder, instancer), (u, v, length), uv_key = (passes[n] for n in WITNESS_AOVS)
        owner = target.owner
        material = np.abs(material) if target.any_face else material * target.sides
        is_own = (material != 0) & (length < 1.9 * offset)
        if owner.holders:
            is_own &= np.isin(holder, [self._numbers[obj] for obj in owner.holders])
        if owner.instancer:
            is_own &= np.isin(instancer, [self._numbers[obj] for obj in owner.shown])
        is_there = is_own & (length > 0.1 * offset)

        if not target.any_face:
            key = uv_key if self._has_fresh_uvs else None
            is_there = on_own_triangle(target.points, is_there, (u, v), key)

        reading = Reading()
        for number in np.unique(material[is_there]):
            shader = next((s for s in target.shaders if self._instrumented[s] == number), None)
            if shader and not shader.obstacle:
                indices = np.flatnonzero(is_there & (material == number))
                whole = len(indices) == len(material)
                points = target.points if whole else target.points.take(indices)
                tapped = [
                    np.nan_to_num(passes[name] * (target.sides if is_normal(tap) else 1))[
                        ..., indices
                    ]
                    for tap, (name, _) in zip(shader.taps, tap_aovs(shader), strict=True)
                ]
                reading.samples.append(Sample(shader, indices, points, tapped))
        reading.covered = int(is_own.sum()) - reading.found
        return reading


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
