"""Gives a converted shader node the values that look as the copied ones did."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ..blendfile import values
from ..brdf import principled
from ..gltf.primitive import Primitive
from ..gltf.scene import Instance
from ..gltf.thickness import thickness_of
from .graph.arithmetic import Graph, Socket
from .graph.build import set_input
from .graph.feeds import Port, differs, read
from .graph.links import live_link, unlink
from .graph.rewire import place_before, scale
from .inputs import input_of

_VARYING_SHEEN = "A Sheen Roughness that varies was copied as it is, and looks different now"


def to_gltf(node: Any) -> list[str]:
    """For a glTF PBR node that holds a Principled BSDF's numbers. Returns notes."""
    inputs = node.inputs
    notes = _restretch(inputs["Roughness"], inputs["Anisotropy"], principled.anisotropy_to_gltf)
    if differs(color := inputs["Sheen Color"], 0):
        if (gain := _refit(inputs["Sheen Roughness"], principled.sheen_to_gltf)) is None:
            return [*notes, _VARYING_SHEEN]
        scale(color, min(gain, 1 / read(Port(color)).factor.max()))
    return notes


def to_principled(node: Any) -> list[str]:
    """For a Principled BSDF that holds glTF's numbers. Returns notes."""
    inputs = node.inputs
    notes = _restretch(inputs["Roughness"], inputs["Anisotropic"], principled.anisotropy_from_gltf)
    if differs(inputs["Sheen Weight"], 0):
        if (gain := _refit(inputs["Sheen Roughness"], principled.sheen_from_gltf)) is None:
            return [*notes, _VARYING_SHEEN]
        room = min(gain, 1 / read(Port(inputs["Sheen Tint"])).factor.max())
        scale(inputs["Sheen Tint"], room)
        scale(inputs["Sheen Weight"], gain / room)
    return notes


def measure_thickness(node: Any, material: Any) -> None:
    """Gives glass the thickness of the bodies that wear it, if they are solid or absorb light."""
    socket = input_of(node, "thickness")
    if differs(socket, 0) or not differs(node.inputs["Transmission"], 0):
        return
    output = material.node_tree.get_output_node("CYCLES")
    absorbs = output and live_link(output.inputs["Volume"])
    wearers = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    bodies = [thickness_of(body) for obj in wearers if (body := _faces(obj, material))]
    if thick := [body.in_mesh for body in bodies if body.is_solid or absorbs]:
        socket.default_value = np.median(thick)


def _faces(obj: Any, material: Any) -> Instance | None:
    slots = [index for index, slot in enumerate(obj.material_slots) if slot.material == material]
    if not slots:
        return None
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    corners = values(mesh.loop_triangles, "vertices", 3, np.int32)
    is_worn = np.isin(values(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0], slots)
    own = values(mesh.vertices, "co", 3)[corners[is_worn].ravel()].T
    matrix = np.array(obj.matrix_world)
    return Instance((), 0, matrix, Primitive({"POSITION": own})) if own.size else None


def _restretch(roughness: Any, anisotropy: Any, formula: Callable[..., Any]) -> list[str]:
    """Runs a formula on two inputs. Where either varies, that makes nodes."""
    if not differs(anisotropy, 0):
        return []
    graph, sockets = Graph(roughness.id_data), (roughness, anisotropy)
    given = [
        graph.socket(live_link(socket).from_socket) if feed.varying else feed.constant
        for socket in sockets
        for feed in [read(Port(socket))]
    ]
    # A colour on a number's input counts by its luminance.
    given = [graph.add("RGBToBW", {0: v}) if getattr(v, "is_vector", False) else v for v in given]
    for socket, value in zip(sockets, formula(*given), strict=True):
        unlink(socket)
        set_input(socket, value.output if isinstance(value, Socket) else value)
    for column, node in enumerate(reversed(graph.nodes), 1):
        place_before(node, anisotropy, column)
    return ["Math nodes now translate the anisotropy. Fix bakes them"] if graph.nodes else []


def _refit(roughness: Any, formula: Callable[..., Any]) -> float | None:
    """Translates a constant sheen roughness, and returns the gain on the sheen's colour."""
    if (constant := read(Port(roughness)).constant) is None:
        return None
    gain, fitted = map(float, formula(constant))
    unlink(roughness)
    roughness.default_value = fitted
    return gain
