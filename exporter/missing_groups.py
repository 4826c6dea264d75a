"""Keeps the exporter of Blender 4.5 from crashing on a node group whose library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def missing_groups_unlinked() -> Iterator[None]:
    """So that the other materials can still be checked, and this one's cause be named."""
    missing = {group for group in bpy.data.node_groups if group.is_missing}
    ends = []
    if missing and bpy.app.version < (5, 0):
        trees = (*(m.node_tree for m in bpy.data.materials if m.node_tree), *bpy.data.node_groups)
        for tree in (tree for tree in trees if tree.type == "SHADER"):
            for link in [k for k in tree.links if getattr(k.from_node, "node_tree", 0) in missing]:
                if not link.is_muted:
                    ends.append((link.from_socket, link.to_socket))
                    tree.links.remove(link)
    try:
        yield
    finally:
        for start, end in ends:
            start.id_data.links.new(start, end)
