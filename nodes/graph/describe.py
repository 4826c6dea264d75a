"""All that a node tree computes with, as nested tuples. Where its nodes lie is left out."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import bpy

Blocks = Callable[[Any], Hashable]
"""Describes a data-block that a node refers to, such as an image or a group."""

_MAX_DEPTH = 4  # Node, curve mapping, curve, point.


def describe(tree: Any, blocks: Blocks) -> Hashable:
    linked = {node for link in tree.links for node in (link.from_node, link.to_node)}
    facts: list[Hashable] = []
    for node in tree.nodes:
        if node in linked or node.type in ("GROUP", "GROUP_OUTPUT"):  # The rest cannot matter.
            facts.append((node.name, node.mute, _value(node, blocks)))
            for socket in node.inputs or node.outputs:  # Value and Color nodes keep theirs there.
                facts.append(_value(getattr(socket, "default_value", None), blocks))
    for link in tree.links:
        ends = link.from_node.name, link.from_socket.identifier
        facts.append((*ends, link.to_node.name, link.to_socket.identifier, link.is_muted))
    return tuple(facts)


def _value(value: Any, blocks: Blocks, depth: int = 0) -> Hashable:
    if value is None or isinstance(value, float | int | str):
        return value
    if isinstance(value, bpy.types.ID):
        return blocks(value)
    if not isinstance(value, bpy.types.bpy_struct):
        return tuple(_value(item, blocks, depth) for item in value)
    if depth == _MAX_DEPTH:
        return None
    struct: Any = type(value)
    return tuple(_value(getattr(value, name), blocks, depth + 1) for name in _settings_of(struct))


@cache
def _settings_of(struct: Any) -> tuple[str, ...]:
    """The properties of a type, without those that all nodes have, such as their place."""
    common = bpy.types.Node.bl_rna.properties if issubclass(struct, bpy.types.Node) else ()
    return tuple(
        name
        for name in struct.bl_rna.properties.keys()  # noqa: SIM118  It iterates over values.
        if name not in common and name not in ("rna_type", "select", "image_user")
    )
