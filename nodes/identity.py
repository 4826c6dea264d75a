"""How the add-on knows its own groups, whatever they are called now."""

import hashlib
from typing import Any

from . import PBR

VERSION = 2
"""Raise it when a group changes. Add new sockets last: links follow the order of creation."""

_NAME, _VERSION, _DIGEST = "gltf_brdf_group", "gltf_brdf_version", "gltf_brdf_digest"


def stamp(tree: Any, name: str) -> None:
    """Records what a finished tree is."""
    tree[_NAME], tree[_VERSION], tree[_DIGEST] = name, VERSION, _digest(tree)


def group_name(tree: Any) -> str | None:
    """The name under which the add-on built `tree`, or None for anyone else's."""
    return None if tree is None else tree.get(_NAME)


def version(tree: Any) -> int:
    return tree.get(_VERSION, 0)


def is_gltf_pbr(node: Any) -> bool:
    """Whether `node` is a group node of the glTF PBR shader."""
    return group_name(getattr(node, "node_tree", None)) == PBR


def is_unedited(tree: Any) -> bool:
    """Whether `tree` still computes what it was built to. Moving its nodes is no edit."""
    return tree.get(_DIGEST) == _digest(tree)


def _digest(tree: Any) -> str:
    """A hash of the nodes, links and constants that is the same in every Blender version."""
    facts = [
        f"{link.from_node.name}.{link.from_socket.identifier}"
        f">{link.to_node.name}.{link.to_socket.identifier} {link.is_muted}"
        for link in tree.links
    ]
    for node in tree.nodes:
        settings = [getattr(node, key, None) for key in ("mute", "operation", "distribution")]
        if node.type == "MATH":
            settings += [socket.default_value for socket in node.inputs]
        elif node.type == "GROUP":
            settings.append(group_name(node.node_tree) and is_unedited(node.node_tree))
        facts.append(f"{node.name} {settings}")
    return hashlib.sha256("\n".join(sorted(facts)).encode()).hexdigest()[:16]
