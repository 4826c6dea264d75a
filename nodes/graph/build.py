"""Adds nodes to a tree, with their settings, constants and links, in one call."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np


def add_node(tree: Any, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> Any:
    """A new node. Each input, given by name or index, takes an output socket or a constant.

    `kind` is a node's type, such as "NodeGroupInput", in which "ShaderNode" may be left out.
    """
    node = tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
    for name, value in settings.items():  # first, because they decide which inputs there are
        setattr(node, name, value)
    for name, value in (inputs or {}).items():
        set_input(node.inputs[name], value)
    return node


def set_input(socket: Any, value: Any) -> None:
    """Links an output to an input, or gives it a constant. A number fills a vector or a colour."""
    if isinstance(value, bpy.types.NodeSocket):
        socket.id_data.links.new(value, socket)
    elif socket.type in ("VECTOR", "RGBA") and np.size(value) in (1, 3):
        triple = np.broadcast_to(value, 3).tolist()
        socket.default_value = triple if socket.type == "VECTOR" else [*triple, 1.0]
    else:
        socket.default_value = value
