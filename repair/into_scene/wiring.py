"""Wires glTF's values into a copy of a material, in the forms that the stock exporter reads."""

import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
import pygltflib

from ...contents import record
from ...gltf.properties import PROPERTIES
from ...gltf.textures import Transform
from ...nodes.color_spaces import in_working_space
from ...nodes.graph.build import add_node, set_input
from ...nodes.graph.links import unlink
from ...nodes.inputs import input_of
from ...nodes.settings_node import SETTINGS_INPUTS, ensure_settings_node
from ..edits import Image, TextureInfo
from .additions import MaterialCopy
from .marks import MADE
from .shader import drop_unused, own_shader, reaching, sole_output
from .sockets import SocketValue, inputs_for

ImageFor = Callable[[Image, bool], Any]
"""Gives Blender's image for one of the plan's, read as a colour or as data."""

_COLUMN, _ROW = 220, 300
_EXTENSIONS = {
    pygltflib.REPEAT: "REPEAT",
    pygltflib.CLAMP_TO_EDGE: "EXTEND",
    pygltflib.MIRRORED_REPEAT: "MIRROR",
}


def wire(material: Any, copy: MaterialCopy, image_for: ImageFor) -> None:
    """Changes `material`, a fresh copy of the original."""
    if material.node_tree is None or (bpy.app.version < (5, 0) and not material.use_nodes):
        material.use_nodes = True
    tree = material.node_tree
    was_used = reaching(tree)
    shader = None if copy.replaces_shader else own_shader(material)
    output = sole_output(tree)
    material.use_backface_culling = not copy.double_sided
    if "normal" in copy.values and material.displacement_method == "BUMP":
        unlink(output.inputs["Displacement"])  # it is in the normal map
    if shader is None:
        place = (output.location_absolute.x - 1.5 * _COLUMN, output.location_absolute.y)
        shader = add_node(tree, "Background" if copy.unlit else "BsdfPrincipled", location=place)
        tree.links.new(shader.outputs[0], output.inputs["Surface"])

    if copy.unlit:  # a colour that goes straight to the output shows as it is
        color = SocketValue("Surface", "base_color", copy.values["base_color"])
        sockets = [(output.inputs["Surface"], color)]
    else:
        inputs = inputs_for(copy.values, is_group=shader.type == "GROUP")
        sockets = [(socket, one) for one in inputs if (socket := _socket(shader, one))]
    for socket, _ in sockets:
        unlink(socket)
    if copy.unlit:
        tree.nodes.remove(shader)
    drop_unused(tree, was_used)
    wirer = _Wirer(tree, copy, image_for, output.location_absolute.x - 2 * _COLUMN)
    for socket, one in sockets:
        wirer.connect(socket, one)


def _socket(shader: Any, one: SocketValue) -> Any:
    """None where an older group has no such input."""
    if shader.type == "GROUP":
        return input_of(shader, one.field)
    if one.field not in SETTINGS_INPUTS:
        return shader.inputs[one.socket]
    known = set(bpy.data.node_groups)
    settings = ensure_settings_node(shader)
    if settings.node_tree not in known:
        settings.node_tree[MADE] = True
        record(settings.node_tree)
    return settings.inputs.get(one.socket)


class _Wirer:
    """Adds a row of nodes for each texture, below those that the tree has."""

    def __init__(self, tree: Any, copy: MaterialCopy, image_for: ImageFor, right: float) -> None:
        self._tree, self._copy, self._image_for = tree, copy, image_for
        placed = [node.location_absolute for node in tree.nodes]
        self._left = right - 4 * _COLUMN
        self._top = min(
            (y - _ROW for x, y in placed if x < right), default=max(y for _, y in placed)
        )
        self._rows = 0
        self._lookups: dict[TextureInfo, Any] = {}
        self._splits: dict[TextureInfo, Any] = {}

    def connect(self, socket: Any, one: SocketValue) -> None:
        row, texture = PROPERTIES[one.field], one.value.texture
        cutoff = self._copy.alpha_cutoff if one.field == "alpha" else None
        factor: Any = in_working_space(one.value.factor) if row.is_color else one.value.factor
        varying = [self._channels(texture, one.field)] if texture else []
        if row.is_normal:
            if texture:
                inputs = {"Strength": factor, "Color": varying[0]}
                uv_map = self._copy.uv_maps[texture.tex_coord]
                set_input(socket, self._after(varying[0], "NormalMap", inputs, uv_map=uv_map)[0])
            return
        if one.field == "base_color" and self._copy.color_attribute is not None:
            name = self._copy.color_attribute
            varying.append(self._new_row("VertexColor", layer_name=name).outputs["Color"])
        if not varying and socket.type == "SHADER":
            varying, factor = [self._new_row("RGB").outputs[0]], 1.0
            varying[0].default_value = (*in_working_space(one.value.factor), 1.0)
        if not varying:
            set_input(socket, factor if cutoff is None else float(factor >= cutoff))
            return
        value, *operands = varying if np.allclose(factor, 1) else (*varying, factor)
        for operand in operands:
            value = self._product(value, operand, row.is_color)
        if cutoff is not None:
            value = self._cut(value, cutoff)
        set_input(socket, value)

    def _cut(self, alpha: Any, cutoff: float) -> Any:
        if cutoff == 0.5:
            return self._after(alpha, "Math", {0: alpha}, operation="ROUND")[0]
        return self._after(alpha, "Math", {0: alpha, 1: cutoff}, operation="GREATER_THAN")[0]

    def _product(self, first: Any, second: Any, is_color: bool) -> Any:
        if not is_color:
            return self._after(first, "Math", {0: first, 1: second}, operation="MULTIPLY")[0]
        inputs = {0: 1.0, 6: first, 7: second}
        return self._after(first, "Mix", inputs, data_type="RGBA", blend_type="MULTIPLY")[2]

    def _channels(self, texture: TextureInfo, field: str) -> Any:
        if texture not in self._lookups:
            self._lookups[texture] = self._lookup(texture)
        (color, alpha), channels = self._lookups[texture].outputs, PROPERTIES[field].channels
        if channels in ("RGB", "A"):
            return alpha if channels == "A" else color
        if texture not in self._splits:
            self._splits[texture] = self._after(color, "SeparateColor", {0: color})
        return self._splits[texture]["RGB".index(channels)]

    def _lookup(self, texture: TextureInfo) -> Any:
        assert isinstance(texture.image, Image)
        fields = (f for f, value in self._copy.values.items() if value.texture == texture)
        node = self._new_row(
            "TexImage",
            image=self._image_for(texture.image, any(PROPERTIES[f].is_color for f in fields)),
            extension=_EXTENSIONS[texture.sampler.wrap[0]],
            interpolation="Closest" if texture.sampler.nearest else "Linear",
        )
        uv_map, is_moved = self._copy.uv_maps[texture.tex_coord], texture.transform != Transform()
        if uv_map or is_moved:
            place = (node.location.x - (1 + is_moved) * _COLUMN, node.location.y)
            uv = add_node(self._tree, "UVMap", uv_map=uv_map, location=place).outputs[0]
            if is_moved:
                uv = self._after(uv, "Mapping", {"Vector": uv, **_mapping(texture.transform)})[0]
            set_input(node.inputs["Vector"], uv)
        return node

    def _new_row(self, kind: str, **settings: Any) -> Any:
        place = (self._left, self._top - _ROW * self._rows)
        self._rows += 1
        return add_node(self._tree, kind, location=place, select=False, **settings)

    def _after(self, output: Any, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        """Adds a node to the right of an output, and returns its outputs."""
        x, y = output.node.location
        row = [s for s in output.node.outputs if s.enabled].index(output) + len(output.links)
        place = (x + output.node.width + 40, y - 60 * row)
        return add_node(self._tree, kind, inputs, location=place, select=False, **settings).outputs


def _mapping(transform: Transform) -> dict[str, tuple[float, ...]]:
    """The same transform for UVs whose V runs up."""
    (x, y), angle, (width, height) = transform.offset, transform.rotation, transform.scale
    return {
        "Location": (x + height * math.sin(angle), 1 - y - height * math.cos(angle), 0),
        "Rotation": (0, 0, angle),
        "Scale": (width, height, 1),
    }
