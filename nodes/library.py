"""Keeps one copy of each group in the open file."""

import re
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
        old = (tree for tree in _stamped(name) if identity.version(tree) < identity.VERSION)
        if any(not tree.library and identity.is_unedited(tree) for tree in old):
            ensure_group(name)


def merge_duplicates() -> None:
    """Replaces the copies that appending leaves behind. Any that is the user's stays."""
    for name in GROUPS:
        copies = _copies(name) if len(_stamped(name)) > 1 else []
        for copy in copies[1:]:
            if _is_spare(copy, copies[0]):
                held_the_name = copy.name == name
                has_fake_user = copy.use_fake_user or copies[0].use_fake_user
                copy.user_remap(copies[0])
                copies[0].use_fake_user = has_fake_user
                bpy.data.node_groups.remove(copy)
                if held_the_name and copies[0].library is None:
                    copies[0].name = name


def _is_spare(copy: Any, kept: Any) -> bool:
    """Whether an unedited copy can go. Not if it is linked, an asset, or named by the user."""
    stem, kept_stem = (re.sub(r"\.\d+$", "", tree.name) for tree in (copy, kept))
    if copy.library or copy.asset_data or (copy.use_fake_user and kept.library):
        return False
    return stem in (identity.group_name(copy), kept_stem)


def _stamped(name: str) -> list[Any]:
    """The file's copies of a group, edited or not. It takes far longer to tell which are."""
    return [tree for tree in bpy.data.node_groups if identity.group_name(tree) == name]


def _copies(name: str) -> list[Any]:
    """The file's unedited copies of a group: newest version first, then local, then oldest."""
    return sorted(
        filter(identity.is_unedited, _stamped(name)),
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
