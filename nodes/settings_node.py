"""The stock exporter's settings node, which holds what the Principled BSDF has no input for."""

from collections.abc import Iterable
from typing import Any

import bpy

from .graph.build import add_node
from .graph.feeds import Port, differs, read
from .graph.links import live_link, unlink
from .graph.rewire import carry
from .inputs import input_of

_NAMES = ("glTF Material Output", "glTF Settings")
SETTINGS_INPUTS = {"occlusion": "Occlusion", "thickness": "Thickness"}


def ensure_settings_node(shader: Any) -> Any:
    """The one in a shader node's tree, added above it if there is none."""
    if settings := _find(shader.id_data):
        return settings
    group = bpy.data.node_groups.get(_NAMES[0]) or new_settings_group()
    above = (shader.location.x, shader.location.y + 200)
    return add_node(shader.id_data, "Group", node_tree=group, parent=shader.parent, location=above)


def new_settings_group() -> Any:
    from io_scene_gltf2.blender.com.material_helpers import create_settings_group

    return create_settings_group(_NAMES[0])


def take(node: Any, fields: Iterable[str]) -> None:
    """Moves these to a glTF PBR node, and removes a settings node that then says nothing."""
    settings = _find(node.id_data)
    if settings is None:
        return
    defaults = settings.node_tree.interface.items_tree
    for field in fields:
        socket = settings.inputs.get(SETTINGS_INPUTS[field])
        if socket and _belongs(field, socket):
            carry(socket, input_of(node, field))
            unlink(socket)
            socket.default_value = defaults[socket.name].default_value
    if not any(differs(socket, defaults[socket.name].default_value) for socket in settings.inputs):
        node.id_data.nodes.remove(settings)


def give(node: Any) -> None:
    """Copies a glTF PBR node's occlusion and thickness to the settings node."""
    for field, name in SETTINGS_INPUTS.items():
        socket = input_of(node, field)
        if socket and _belongs(field, socket) and name in (to := ensure_settings_node(node)).inputs:
            carry(socket, to.inputs[name])


def _belongs(field: str, socket: Any) -> bool:
    """Both nodes can export an occlusion that is a texture, and a thickness that is not."""
    if field == "occlusion":
        return bool(read(Port(socket)).varying)
    return not live_link(socket) and socket.default_value > 0


def _find(tree: Any) -> Any:
    groups = (node for node in tree.nodes if node.type == "GROUP" and node.node_tree)
    named = (node for node in groups if node.node_tree.name.startswith(_NAMES))
    return next((node for node in named if SETTINGS_INPUTS["occlusion"] in node.inputs), None)
