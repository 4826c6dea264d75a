"""A number that changes when a material's look may have, but not when its nodes are only moved."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any

import bpy

from ..verify.options import IGNORE_PROPERTY

strokes: Counter[str] = Counter()
"""How often each image has been painted on, by `name_full`. Hashing pixels would be too slow."""

_IMAGE_SETTINGS = ("name_full", "filepath", "source", "alpha_mode", "is_dirty")
_MAX_DEPTH = 4  # Node, curve mapping, curve, point.


def fingerprint(material: bpy.types.Material) -> int:
    tree = material.node_tree
    return hash(
        (
            material.get(IGNORE_PROPERTY, ""),
            material.displacement_method,
            material.use_backface_culling,
            tuple(_tree(tree)) if tree else None,
        )
    )


def _tree(tree: Any) -> Iterator[Hashable]:
    linked = {node for link in tree.links for node in (link.from_node, link.to_node)}
    for node in tree.nodes:
        if node in linked or node.type in ("GROUP", "GROUP_OUTPUT"):  # The rest cannot matter.
            yield node.name, node.mute, _value(node)
            for socket in node.inputs or node.outputs:  # Value and Color nodes keep theirs there.
                yield _value(getattr(socket, "default_value", None))
    for link in tree.links:
        ends = link.from_node.name, link.from_socket.identifier
        yield *ends, link.to_node.name, link.to_socket.identifier, link.is_muted


def _value(value: Any, depth: int = 0) -> Hashable:
    if value is None or isinstance(value, float | int | str):
        return value
    if isinstance(value, bpy.types.NodeTree):
        return tuple(_tree(value))
    if isinstance(value, bpy.types.Image):
        settings = tuple(getattr(value, name) for name in _IMAGE_SETTINGS)
        return settings, value.colorspace_settings.name, strokes[value.name_full]
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if not isinstance(value, bpy.types.bpy_struct):
        return tuple(_value(item, depth) for item in value)
    if depth == _MAX_DEPTH:
        return None
    struct: Any = type(value)
    return tuple(_value(getattr(value, name), depth + 1) for name in _settings_of(struct))


@cache
def _settings_of(struct: Any) -> tuple[str, ...]:
    """The properties of a type, without those that all nodes have, such as their place."""
    common = bpy.types.Node.bl_rna.properties if issubclass(struct, bpy.types.Node) else ()
    return tuple(
        name
        for name in struct.bl_rna.properties.keys()  # noqa: SIM118  It iterates over values.
        if name not in common and name not in ("rna_type", "select")
    )
