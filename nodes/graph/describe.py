"""All that a node tree computes with, as nested tuples. Where its nodes lie is left out."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any

import bpy
from mathutils import Color, Euler, Vector

Blocks = Callable[[Any], Hashable]
"""Describes a data-block that a node refers to, such as an image or a group."""

_MAX_DEPTH = 4  # Node, curve mapping, curve, point.
_PLAIN = {type(None), bool, int, float, str}
_ARRAYS = {bpy.types.bpy_prop_array, Color, Euler, Vector}


_NEW_IN_5 = {
    ("BSDF_PRINCIPLED", "Thin Wall"): False,
    ("BSDF_GLASS", "Thin Film Thickness"): 0.0,
    ("BSDF_METALLIC", "Thin Film Thickness"): 0.0,
    ("NORMAL_MAP", "convention"): "OPENGL",
    ("NORMAL_MAP", "base"): "DISPLACED",
}
"""Inputs and settings that Blender 4.5 lacks, with what they are in a file that it saved."""


def describe(tree: Any, blocks: Blocks, portable: bool = False) -> Hashable:
    """If `portable`, a tree that Blender 4.5 saved is described alike by later ones."""
    linked = {node for link in tree.links for node in (link.from_node, link.to_node)}
    facts: list[Hashable] = []
    for node in tree.nodes:
        if node in linked or node.type in ("GROUP", "GROUP_OUTPUT"):  # The rest cannot matter.
            kind: Any = type(node)
            settings = [
                (name, _value(getattr(node, name), blocks, 1)) for name in settings_of(kind)
            ]
            sockets = [  # Value and Color nodes keep theirs in their outputs.
                (socket.identifier, _value(getattr(socket, "default_value", None), blocks))
                for socket in node.inputs or node.outputs
            ]
            if portable:
                settings, sockets = _as_in_4_5(node, settings), _as_in_4_5(node, sockets)
            facts.append((node.name, node.mute, tuple(value for _, value in settings)))
            facts += (value for _, value in sockets)
    for link in tree.links:
        ends = link.from_node.name, link.from_socket.identifier
        facts.append((*ends, link.to_node.name, link.to_socket.identifier, link.is_muted))
    return tuple(facts)


def _as_in_4_5(node: Any, members: list[tuple[str, Hashable]]) -> list[tuple[str, Hashable]]:
    return [
        (name, "RANDOM_WALK" if value == "RANDOM_WALK_LEGACY" else value)
        for name, value in members
        if _NEW_IN_5.get((node.type, name), ...) != value
        if name != "Thin Film IOR" or node.type == "BSDF_PRINCIPLED"
    ]


def _value(value: Any, blocks: Blocks, depth: int = 0) -> Hashable:
    if type(value) in _PLAIN:
        return value
    if type(value) in _ARRAYS:
        return value[:]
    if isinstance(value, bpy.types.ID):
        return blocks(value)
    if not isinstance(value, bpy.types.bpy_struct):
        return tuple(_value(item, blocks, depth) for item in value)
    if depth == _MAX_DEPTH:
        return None
    struct: Any = type(value)
    return tuple(_value(getattr(value, name), blocks, depth + 1) for name in settings_of(struct))


@cache
def settings_of(struct: Any) -> tuple[str, ...]:
    """The properties of a type, without those that all nodes have, such as their place."""
    common = bpy.types.Node.bl_rna.properties if issubclass(struct, bpy.types.Node) else ()
    return tuple(
        name
        for name in struct.bl_rna.properties.keys()  # noqa: SIM118  It iterates over values.
        if name not in common and name not in ("rna_type", "select", "image_user")
    )
