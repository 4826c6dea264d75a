"""Keeps one copy of each group in the open file."""

from typing import Any

import bpy

from ..errors import BrdfError
from . import GROUPS, PBR, formulas, identity, pbr
from .graph.group import GroupGraph

_BUILDERS = {PBR: pbr.build, **formulas.BUILDERS}


def ensure_group(name: str) -> Any:
    if name not in GROUPS:
        raise BrdfError(f'there is no node group "{name}"; choose from {", ".join(GROUPS)}')
    merge_duplicates()
    copies = _copies(name)
    if copies and identity.version(copies[0]) >= identity.VERSION:
        return copies[0]
    tree = _build(name)
    merge_duplicates()  # moves the users of older versions to the new tree
    return tree


def upgrade() -> None:
    """Replaces the file's own older groups, keeping the links and values of their users."""
    merge_duplicates()
    for name in GROUPS:
        if any(c.library is None and identity.version(c) < identity.VERSION for c in _copies(name)):
            ensure_group(name)


def merge_duplicates() -> None:
    """Replaces the copies that appending leaves behind. Edited and linked ones stay."""
    for name in GROUPS:
        copies = _copies(name)
        for copy in copies[1:]:
            if copy.library is None:
                held_the_name = copy.name == name
                copy.user_remap(copies[0])
                bpy.data.node_groups.remove(copy)
                if held_the_name and copies[0].library is None:
                    copies[0].name = name


def _copies(name: str) -> list[Any]:
    """The file's unedited copies of a group: newest version first, then local, then oldest."""
    copies = [
        tree
        for tree in bpy.data.node_groups
        if identity.group_name(tree) == name and identity.is_unedited(tree)
    ]
    return sorted(
        copies,
        key=lambda tree: (-identity.version(tree), tree.library is not None, tree.session_uid),
    )


def _build(name: str) -> Any:
    # If the name is taken, Blender numbers the new tree and leaves the user's alone.
    tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
    tree.description = GROUPS[name]
    tree.color_tag = "SHADER" if name == PBR else "CONVERTER"
    tree.default_group_node_width = 240 if name == PBR else 200
    graph = GroupGraph(tree)
    _BUILDERS[name](graph)
    graph.finish()
    identity.stamp(tree, name)
    return tree
