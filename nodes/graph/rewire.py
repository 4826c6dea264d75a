"""Moves values and links from one shader node to another, scaling them on the way."""

import math
from typing import Any

import numpy as np

from .build import add_node, set_input
from .links import live_link

_STEP = 190
"""How far left of its user a new node goes."""


def carry(source: Any, target: Any) -> None:
    """Gives the input `target` the value and the link of the input `source`."""
    if source.type == target.type != "VECTOR":  # an unlinked normal's value means nothing
        target.default_value = source.default_value
    if link := live_link(source):
        _link(link.from_socket, target)


def scale(socket: Any, factor: float) -> None:
    """Multiplies what reaches an input.

    The stock exporter reads only one multiplication, so one that is already there takes the factor.
    """
    if factor == 1:
        return
    set_input(socket, _value(socket) * factor)
    if not live_link(socket):
        return
    if factor and (existing := _own_product(socket)):
        varying, constant = existing
        divides = getattr(constant.node, "operation", "") == "DIVIDE"
        value = _value(constant) * (1 / factor if divides else factor)
        set_input(constant, value)
        if np.allclose(value, 1, rtol=0, atol=1e-6):
            _link(live_link(varying).from_socket, socket)
            socket.id_data.nodes.remove(constant.node)
    elif socket.type == "VALUE" and math.isclose(factor, 1 / math.tau):
        # The exporter knows an anisotropy texture by this very division.
        _insert(socket, "DIVIDE").default_value = math.tau
    else:
        set_input(_insert(socket, "MULTIPLY"), factor)


def multiply(socket: Any, by: Any) -> None:
    """Multiplies what reaches the input `socket` by what reaches the scalar input `by`."""
    if link := live_link(by):
        _link(link.from_socket, _insert(socket, "MULTIPLY"))
    else:
        scale(socket, by.default_value)


def _link(output: Any, target: Any) -> None:
    if {output.type, target.type} == {"VALUE", "RGBA"} and output.node.type == "GROUP_INPUT":
        # Blender 5.2's exporter crashes if a group's input changes its type on the way to a node.
        adapter = add_before(target, "ShaderNodeMath")
        adapter.operation, adapter.inputs[1].default_value = "MULTIPLY", 1
        target.id_data.links.new(output, adapter.inputs[0])
        output = adapter.outputs[0]
    target.id_data.links.new(output, target)


def _value(socket: Any) -> Any:
    return np.array(socket.default_value[:3]) if socket.type == "RGBA" else socket.default_value


def _own_product(socket: Any) -> tuple[Any, Any] | None:
    """The linked and the constant input of a product that feeds nothing but `socket`."""
    output = live_link(socket).from_socket
    node = output.node
    if node.mute or len(output.links) > 1:
        return None
    if node.type == "MATH" and not node.use_clamp and node.operation in ("MULTIPLY", "DIVIDE"):
        a, b = node.inputs[:2]
    elif node.type == "MIX" and node.data_type == "RGBA" and node.blend_type == "MULTIPLY":
        amount, a, b = (s for s in node.inputs if s.enabled)
        if node.clamp_result or amount.is_linked or amount.default_value != 1:
            return None
    else:
        return None
    if live_link(a) and not b.is_linked:
        return a, b
    commutes = getattr(node, "operation", "") != "DIVIDE"
    return (b, a) if commutes and live_link(b) and not a.is_linked else None


def _insert(socket: Any, operation: str) -> Any:
    """Puts a node before an input, and returns the node's second operand."""
    if socket.type == "RGBA":
        node = add_before(socket, "ShaderNodeMix")
        node.data_type, node.blend_type = "RGBA", operation
        amount, first, second = (s for s in node.inputs if s.enabled)
        amount.default_value = 1
    else:
        node = add_before(socket, "ShaderNodeMath")
        node.operation = operation
        first, second = node.inputs[:2]
    node.label = socket.name
    carry(socket, first)
    socket.id_data.links.new(next(s for s in node.outputs if s.enabled), socket)
    return second


def add_before(socket: Any, kind: str) -> Any:
    """A new, collapsed node to the left of an input."""
    node = add_node(socket.id_data, kind)
    place_before(node, socket)
    return node


def place_before(node: Any, socket: Any, columns: int = 1) -> None:
    user = socket.node
    row = list(user.inputs).index(socket)
    node.parent, node.hide, node.select = user.parent, True, False
    node.location = (user.location.x - _STEP * columns, user.location.y - 35 * row)
