"""How the add-on knows its own groups, whatever they are called now."""

from typing import Any

from ..contents import contents, digest, record, recorded_digest
from . import PBR

VERSION = 2
"""Raise it when a group changes. Add new sockets last: links follow the order of creation."""

_NAME, _VERSION = "gltf_brdf_group", "gltf_brdf_version"

_RELEASED = {
    *("0b3245161987ab23", "2366b9f5ceed451b", "4dd54c66ed477d76", "63cacdc619c8cb3e"),
    *("63f6fe9fa285e96e", "748371d6462cefb2", "794e3decabb6acfc", "878068adc1be24dc"),
    *("923cb98242442d63", "97cd36485138261c", "bce534472ad22afd", "bf34306194ec49af"),
    *("c1573ef961fdeae3", "c5fa9f84797d40f5", "d19de20f4b178393", "eddec99695f9c759"),
    *("f06d556e968d7b7f", "ff374083d3d6f12e"),
}
"""The digests of the groups of 0.1.0 and 0.2.0, which recorded only a part of their contents.

Each is there as Blender 4.5 builds it, as 5.2 reads that, and as 5.2 builds it.
"""


def stamp(tree: Any, name: str) -> None:
    """Records what a finished tree is."""
    tree[_NAME], tree[_VERSION] = name, VERSION
    record(tree, _reference)


def group_name(tree: Any) -> str | None:
    """The name under which the add-on built `tree`, or None for anyone else's."""
    return None if tree is None else tree.get(_NAME)


def version(tree: Any) -> int:
    return tree.get(_VERSION, 0)


def is_gltf_pbr(node: Any) -> bool:
    """Whether `node` is a group node of the glTF PBR shader."""
    return group_name(getattr(node, "node_tree", None)) == PBR


def is_unedited(tree: Any) -> bool:
    """Whether all of `tree` is known to be as it was built, but for its name."""
    found = digest(contents(tree, _reference))
    return found == recorded_digest(tree) or found in _RELEASED


def _reference(block: Any) -> str:
    """An unedited group stands for any other of its kind, whatever they are called."""
    name = group_name(block)
    return name if name and is_unedited(block) else f'"{block.name_full}"'
