"""Builds a repaired material from a recipe, in the forms that the stock exporter reads."""

import math
from typing import Any

import bpy

from ..nodes.graph.links import by_identifier, live_link, own_tree, unlink
from ..nodes.settings_node import ensure_settings_node
from ..probe.closure import PRINCIPLED
from ..probe.shader import Shader
from .originals import MADE
from .plan import Feed, Placement, Recipe, Texture

_COLUMN, _ROW = 220, 300


def rewire(material: Any, recipe: Recipe, images: dict[Texture, Any]) -> None:
    """Changes `material`, a copy of the original. Nodes that it disconnects stay in the tree."""
    if material.node_tree is None or (bpy.app.version < (5, 0) and not material.use_nodes):
        material.use_nodes = True
    root, shader = material.node_tree, Shader(material)
    copied: set[Any] = set()

    def own(names: tuple[str, ...]) -> Any:
        return own_tree(root, names[:-1], copied).nodes[names[-1]]

    leaf = next((x for x in shader.leaves if x.place and x.place.names == recipe.node), None)
    joints = [(port.place.names, port.socket.identifier) for port in leaf.way] if leaf else []
    output = (
        own(shader.output.names) if shader.output else root.nodes.new("ShaderNodeOutputMaterial")
    )
    _make_sole(output)
    node = own(recipe.node) if recipe.node else _new_surface(output)
    for names, identifier in joints if recipe.stands_alone else ():
        _bypass(own(names), identifier)
    if recipe.drops_displacement:
        unlink(output.inputs["Displacement"])
    if recipe.thickness:
        known = set(bpy.data.node_groups)
        if socket := ensure_settings_node(node).inputs.get("Thickness"):
            socket.default_value = recipe.thickness
        copied |= set(bpy.data.node_groups) - known
    for tree in copied:
        tree[MADE] = True

    wirer = _Wirer(node, images, recipe.tangent_uv_map)
    for feed in recipe.feeds:
        wirer.feed(feed)


def _make_sole(output: Any) -> None:
    """The exporter and each engine then read the same output."""
    tree = output.id_data
    for other in [n for n in tree.nodes if n.type == "OUTPUT_MATERIAL" and n != output]:
        tree.nodes.remove(other)
    output.target, output.is_active_output = "ALL", True


def _new_surface(output: Any) -> Any:
    tree = output.id_data
    node = tree.nodes.new(f"ShaderNode{PRINCIPLED}")
    node.location = (output.location.x - 1.5 * _COLUMN, _bottom(tree) - _ROW)
    tree.links.new(node.outputs[0], output.inputs["Surface"])
    return node


def _bottom(tree: Any) -> float:
    return min(node.location_absolute.y for node in tree.nodes)


def _bypass(joint: Any, identifier: str) -> None:
    kept = live_link(by_identifier(joint.inputs, identifier)).from_socket
    for target in [link.to_socket for link in joint.outputs[0].links]:
        joint.id_data.links.new(kept, target)
    joint.id_data.nodes.remove(joint)


class _Wirer:
    """Adds a row of nodes for each texture, below those that the tree already has."""

    def __init__(self, shader: Any, images: dict[Texture, Any], tangent_uv_map: str | None) -> None:
        self._shader, self._tree = shader, shader.id_data
        self._images, self._tangent_uv_map = images, tangent_uv_map
        self._right, self._top = shader.location_absolute.x, _bottom(self._tree) - 2 * _ROW
        self._lookups: dict[Texture, Any] = {}
        self._splits: dict[Texture, Any] = {}

    def feed(self, feed: Feed) -> None:
        socket = self._shader.inputs[feed.socket]
        unlink(socket)
        self._stop_animating(socket)
        if feed.texture is None:
            if socket.type != "VECTOR":
                socket.default_value = _socket_value(feed.value)
            return
        lookup = self._lookup(feed.texture)
        uv_map = (
            feed.texture.placement.uv_map if self._tangent_uv_map is None else self._tangent_uv_map
        )
        if feed.via == "anisotropy":
            self._anisotropy(lookup, uv_map)
            return
        value = self._channels(feed.texture, feed.channels)
        if feed.via == "normal":
            value = self._after(value, "NormalMap", {"Color": value}, uv_map=uv_map)[0]
        elif feed.via == "cutoff":
            value = self._math("ROUND", value)
        elif isinstance(feed.value, tuple):
            if any(factor != 1 for factor in feed.value):
                inputs = {0: 1.0, 6: value, 7: _socket_value(feed.value)}
                value = self._after(value, "Mix", inputs, data_type="RGBA", blend_type="MULTIPLY")[
                    2
                ]
        elif feed.value != 1:
            value = self._math("MULTIPLY", value, feed.value)
        self._tree.links.new(value, socket)

    def _stop_animating(self, socket: Any) -> None:
        if self._tree.animation_data:
            socket.driver_remove("default_value")

    def _lookup(self, texture: Texture) -> Any:
        if texture not in self._lookups:
            placement = texture.placement
            location = (self._right - 5 * _COLUMN, self._top - _ROW * len(self._lookups))
            self._lookups[texture] = self._add(
                "TexImage",
                location,
                {"Vector": self._coordinates(placement, location)},
                image=self._images[texture],
                extension=placement.extension,
                interpolation=placement.interpolation,
            )
        return self._lookups[texture]

    def _coordinates(self, placement: Placement, location: tuple[float, float]) -> Any:
        if not (placement.uv_map or placement.mapping):
            return None
        x, y = location
        uv = self._add("UVMap", (x - 2 * _COLUMN, y), {}, uv_map=placement.uv_map)[0]
        if not (mapping := placement.mapping):
            return uv
        inputs = dict(enumerate((uv, mapping.location, mapping.rotation, mapping.scale)))
        return self._after(uv, "Mapping", inputs)[0]

    def _channels(self, texture: Texture, channels: str) -> Any:
        color, alpha = self._lookups[texture]
        if channels in ("RGB", "A"):
            return alpha if channels == "A" else color
        if texture not in self._splits:
            self._splits[texture] = self._after(color, "SeparateColor", {0: color})
        return self._splits[texture]["RGB".index(channels)]

    def _anisotropy(self, lookup: Any, uv_map: str) -> None:
        """The very chain that the exporter looks for, idle nodes and all."""
        inputs = {0: lookup[0], 1: (2, 2, 1), 2: (-1, -1, 0)}
        decoded = self._after(lookup[0], "VectorMath", inputs, operation="MULTIPLY_ADD")[0]
        x, y, strength = self._after(decoded, "SeparateXYZ", {0: decoded})
        angle = self._math("ADD", self._math("ARCTAN2", y, x), 0.0)
        sockets = self._shader.inputs
        values = {"Anisotropy": self._math("MULTIPLY", strength, 1.0), "Anisotropy Rotation": angle}
        if "Anisotropic" in sockets:
            values = {
                "Anisotropic": values["Anisotropy"],
                "Anisotropic Rotation": self._math("DIVIDE", angle, math.tau),
                "Tangent": self._after(
                    angle, "Tangent", {}, direction_type="UV_MAP", uv_map=uv_map
                )[0],
            }
        for name, value in values.items():
            self._tree.links.new(value, sockets[name])

    def _math(self, operation: str, first: Any, second: Any = None) -> Any:
        return self._after(first, "Math", {0: first, 1: second}, operation=operation)[0]

    def _after(self, output: Any, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        x, y = output.node.location
        row = list(output.node.outputs).index(output) + len(output.links)
        return self._add(kind, (x + output.node.width + 40, y - 60 * row), inputs, **settings)

    def _add(self, kind: str, location: Any, inputs: dict[Any, Any], **settings: Any) -> Any:
        """Adds a node and returns its outputs. An input takes an output, a value or None."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        node.location, node.select = location, False
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[key])
            elif value is not None:
                node.inputs[key].default_value = value
        return node.outputs


def _socket_value(value: float | tuple[float, ...]) -> Any:
    return (*value, 1.0) if isinstance(value, tuple) else value
