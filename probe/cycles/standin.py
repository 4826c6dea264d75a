"""Measures the BRDF that Cycles gives a closure, on a stand-in surface.

Once a closure's inputs are known the real object is no longer needed. The stand-in scene has one
sun and a fan of quads, tilted from it by each whole degree. Every point is turned so that its light
is the sun, and lands on the quad nearest to its normal, where images feed it its own inputs.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ... import nodes
from ...batching import batches
from ...brdf.algebra import Vector, cross, dot, normalize, tangent_frame
from ...nodes.graph.build import add_node, set_input
from ..material.closure import DIRECTION_INPUTS, GLTF_PBR, TRANSPARENT, Closure
from .portal import UNIT_QUAD, Portal, data_image, lookup_node, new_material, quads, square_side

_TILTS = np.radians(np.arange(180) + 0.5)
_SPACING = 2.0
_OFFSET = 1e-2
_MAX_PIXELS = 1 << 18

# Coverage and emission are exact in numpy. Subsurface light needs a body: see subsurface.py.
_REFLECTION_ONLY = {
    "Alpha": 1,
    "Emission Strength": 0,
    "Emissive Strength": 0,
    "Subsurface Weight": 0,
}


@dataclass
class _Request:
    closure: Closure
    normal: Vector
    light: Vector
    view: Vector
    with_shadows: bool
    radiance: Vector = None

    @cached_property
    def count(self) -> int:
        arrays = (self.normal, self.light, self.view, *self.closure.inputs.values())
        return max(array.shape[-1] for array in arrays)

    @cached_property
    def _frame(self) -> np.ndarray:
        """Axes whose Z is the light and whose XZ plane holds the normal."""
        light = np.broadcast_to(self.light, (3, self.count)).astype(np.float64)
        across = cross(light, self.normal)
        across = np.where(dot(across, across) > 1e-10, normalize(across), tangent_frame(light)[0])
        return np.stack([cross(across, light), across, light])

    def turned(self, direction: Vector) -> Vector:
        return np.stack([dot(axis, direction) for axis in self._frame])

    def measure_rotation_from_quad(self) -> None:
        """glTF PBR turns its anisotropy from U. That is +X for the caller, but not on the fan."""
        angle = self.closure.inputs["Anisotropy Rotation"]
        x, y, z = self.turned(np.stack([np.cos(angle), np.sin(angle), 0 * angle]))
        sine, _, cosine = self.turned(self.normal)
        rotation = np.arctan2(y, x * cosine - z * sine).astype(np.float32)
        self.closure = self.closure.with_inputs({"Anisotropy Rotation": rotation})


class StandIn:
    """Collects requests, so that one render answers them all."""

    def __init__(self) -> None:
        self._waiting: list[_Request] = []

    def reflect(
        self,
        closures: Sequence[Closure],
        normal: Vector,
        light: Vector,
        view: Vector,
        with_shadows: bool = False,
    ) -> Callable[[], Vector]:
        """Asks for BRDF × cosine, summed over the closures by their weights and alphas.

        `normal` is that of the surface itself. Call the result for the answer. `with_shadows`
        leaves on Cycles' correction of relief, which bends any BRDF by several per cent.
        """
        requests = []
        for closure in map(_as_reflector, closures):
            if closure:
                request = _Request(
                    closure.with_inputs(_REFLECTION_ONLY), normal, light, view, with_shadows
                )
                if closure.kind == GLTF_PBR and np.any(closure.inputs["Anisotropy"]):
                    request.measure_rotation_from_quad()
                alpha = np.clip(closure.inputs.get("Alpha", 1.0), 0, 1)
                requests.append((request, closure.weight * alpha))
                self._waiting.append(request)

        def answer() -> Vector:
            self._render_waiting()
            black = np.zeros_like(light + view + normal)
            return sum((request.radiance * weight for request, weight in requests), black)

        return answer

    @cached_property
    def _portal(self) -> Portal:
        portal = Portal()
        add_sun(portal.scene).data.use_shadow = False
        return portal

    def _render_waiting(self) -> None:
        for batch in batches(self._waiting, lambda request: request.count, _MAX_PIXELS):
            self._render(batch)
        self._waiting.clear()

    def _render(self, requests: list[_Request]) -> None:
        groups = defaultdict(list)
        for request in requests:
            groups[request.closure.kind, request.closure.settings, request.with_shadows].append(
                request
            )

        made: list[Any] = []
        fans, origins, views = [], [], []
        for row, group in enumerate(groups.values()):
            side = square_side(sum(request.count for request in group))
            material = _fed_material(group, side, made)
            fans.append(quads("Stand-in", _fan_corners(row), material))
            made += [material, fans[-1].data]
            normals = np.hstack([request.turned(request.normal) for request in group])
            views.append(np.hstack([request.turned(request.view) for request in group]))
            origins.append(_fan_points(row, normals, side) + _OFFSET * views[-1])

        self._portal.show(fans)
        radiance = self._portal.render(np.hstack(origins), -np.hstack(views), {})["Combined"]
        self._portal.show(())
        bpy.data.batch_remove([*fans, *made])
        for request in (request for group in groups.values() for request in group):
            request.radiance, radiance = np.split(radiance, [request.count], axis=1)


def add_sun(scene: Any) -> Any:
    """A light of intensity 1 from straight above, with no width and so no noise."""
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.angle, sun.data.energy = 0, 1
    scene.collection.objects.link(sun)
    return sun


def closure_material(closure: Closure) -> tuple[Any, Any]:
    """A material made of this closure's node, set to the first point's values, and that node."""
    material = new_material("Stand-in")
    material.cycles.use_bump_map_correction = False
    tree = material.node_tree
    if closure.kind == GLTF_PBR:
        node = add_node(tree, "Group", node_tree=nodes.ensure_group(GLTF_PBR))
    else:  # a choice that only a later Blender has reads as nothing
        settings = {name: choice for name, choice in closure.settings if choice}
        node = add_node(tree, closure.kind, None, **settings)
    for socket in node.inputs:
        if socket.enabled and socket.name in closure.inputs.keys() - DIRECTION_INPUTS:
            first = closure.inputs[socket.name][..., 0].tolist()
            set_input(socket, first > 0 if socket.type == "BOOLEAN" else first)
    tree.links.new(node.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return material, node


def _as_reflector(closure: Closure) -> Closure | None:
    """The closure as the stand-in can shade it, or None if it reflects nothing."""
    if closure.kind == "SubsurfaceScattering":
        inputs = {name: closure.inputs[name] for name in ("Color", "Normal")}
        return Closure("BsdfDiffuse", inputs, closure.weight)
    is_bsdf = closure.kind.startswith("Bsdf") and closure.kind not in (TRANSPARENT, "BsdfRayPortal")
    return closure if is_bsdf or closure.kind == GLTF_PBR else None


def _fed_material(group: list[_Request], side: int, made: list[Any]) -> Any:
    """A material whose texel i holds the inputs of the group's point i."""
    material, node = closure_material(group[0].closure)
    material.cycles.use_bump_map_correction = group[0].with_shadows
    tree = material.node_tree
    for socket in node.inputs:
        name = socket.name
        if not socket.enabled or name not in group[0].closure.inputs:
            continue
        parts = [request.closure.inputs[name] for request in group]
        if name in DIRECTION_INPUTS:
            parts = [request.turned(part) for request, part in zip(group, parts, strict=True)]
        elif all((part == parts[0][..., :1]).all() for part in parts):
            continue
        parts = [
            np.broadcast_to(part, (*part.shape[:-1], request.count))
            for request, part in zip(group, parts, strict=True)
        ]
        made.append(data_image(np.concatenate(parts, axis=-1), side))
        tree.links.new(lookup_node(tree, made[-1]).outputs["Color"], socket)
    return material


def _on_fan(row: int, quad: np.ndarray, x: np.ndarray, y: np.ndarray) -> Vector:
    """Where the point (x, y) of a unit quad lies once that quad has been tilted and placed."""
    tilt = _TILTS[quad]
    centre = _SPACING * np.stack([quad % 6 - 2.5, quad // 6 % 6 - 2.5, quad // 36 + 5 * row])
    return centre + np.stack([x * np.cos(tilt), y, -x * np.sin(tilt)])


def _fan_corners(row: int) -> np.ndarray:
    x, y, _ = np.tile(UNIT_QUAD, (len(_TILTS), 1)).T
    return _on_fan(row, np.arange(len(_TILTS)).repeat(4), x, y).T.reshape(-1, 4, 3)


def _fan_points(row: int, normals: Vector, side: int) -> Vector:
    """For each point i, the centre of texel i on the quad that faces most like it."""
    tilt = np.arccos(normals[2].clip(-1, 1))
    quad = np.degrees(tilt).astype(int).clip(0, len(_TILTS) - 1)
    y, x = np.divmod(np.arange(len(quad)), side)
    return _on_fan(row, quad, (x + 0.5) / side - 0.5, (y + 0.5) / side - 0.5)
