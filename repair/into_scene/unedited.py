"""Decides whether a repair holds any of the user's work. Where that is unsure, it does.

A repair records all its contents when it is made. One from 0.1.0 or 0.2.0, or from another version
of Blender, has only a digest of what it computes. The rest of it must then be as in its original,
or as in a data-block that is made anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...contents import Key, contents, differences, is_as_recorded, is_kept
from ...gltf.properties import PROPERTIES
from ...nodes.graph.describe import settings_of
from ...nodes.settings_node import new_settings_group
from .images import new_image
from .marks import GIVEN_NAME, MADE, has_its_digest, is_local, original_of

_PLACE = ("location_absolute", "width")


def is_untouched(material: Any) -> bool:
    """Whether it is a repair with no sign of an edit, so that Fix can make it again."""
    if not has_its_digest(material) or is_kept(material):
        return False
    blocks = (material, *made_for(material.node_tree))
    return all(is_as_recorded(block) is not False for block in blocks)


def is_disposable(material: Any) -> bool:
    """Whether it is a repair that is known to be unedited, with all that was made for it."""
    return is_untouched(material) and all(
        is_as_recorded(block) or _is_as_made(block, material)
        for block in (material, *made_for(material.node_tree))
    )


def made_for(tree: Any) -> set[Any]:
    """The images and node groups that a repair made for a tree."""
    made = set()
    for node in tree.nodes:
        if (block := _block_of(node)) and MADE in block and is_local(block):
            made |= {block, *(made_for(block) if node.type == "GROUP" else ())}
    return made


def _block_of(node: Any) -> Any:
    return getattr(node, "image", None) or getattr(node, "node_tree", None)


def _is_as_made(block: Any, repair: Any) -> bool:
    if isinstance(block, bpy.types.Material):
        return not any(_unexplained(block))
    if isinstance(block, bpy.types.NodeTree):
        with _temporary(new_settings_group()) as new:
            return not differences(contents(block), contents(new))
    # The digest of 0.1.0 left out the names of images, which end in those of their inputs.
    labels = tuple(row.label for row in PROPERTIES.values())
    is_renamed = GIVEN_NAME not in repair and not block.name.rstrip(".0123456789").endswith(labels)
    if is_renamed or not block.packed_file:
        return False
    is_color = _is_read_as_color(block, repair.node_tree)
    with _temporary(new_image(block.name, block.packed_file.data, is_color)) as new:
        return not differences(contents(block), contents(new))


def _is_read_as_color(image: Any, tree: Any) -> bool:
    """Where only its alpha is read, its colour space has no effect and is taken as it is."""
    links = [
        link
        for link in tree.links
        if _block_of(link.from_node) == image and link.from_socket.name == "Color"
    ]
    if not links:
        return not image.colorspace_settings.is_data
    return any(
        link.to_socket.type != "VALUE" and link.to_node.type not in ("SEPARATE_COLOR", "NORMAL_MAP")
        for link in links
    )


def _unexplained(repair: Any) -> Iterator[Key]:
    """The values that are not the original's, nor in the digest, nor those of a new node."""
    original, tree = original_of(repair), repair.node_tree
    own = contents(repair)
    wired = {n.name: n for link in tree.links for n in (link.from_node, link.to_node)}
    wired |= {node.name: node for node in tree.nodes if node.type == "GROUP"}
    originals = original.node_tree.nodes if original.node_tree else ()
    images = {getattr(node, "image", None) for node in originals}
    with _temporary(bpy.data.node_groups.new("New nodes", "ShaderNodeTree")) as scratch:
        for name, node in wired.items():
            twin = scratch.nodes.new(node.bl_idname)
            twin.name = name
            if (block := _block_of(node)) and (MADE in block or block in images):
                setattr(twin, "node_tree" if node.type == "GROUP" else "image", block)
        new = {("node_tree", *key): value for key, value in contents(scratch).items()}

    for key in differences(own, contents(original)):
        match key:
            case ("use_backface_culling",) | ("node_tree", "links", *_) | ("node_tree", "nodes"):
                continue
            case ("node_tree", "nodes", str(name), setting, *rest) if name in wired:
                is_pointer = isinstance(getattr(wired[name], str(setting), None), bpy.types.ID)
                is_in_digest = setting in settings_of(wired[name].__class__) and not is_pointer
                valued = "inputs" if wired[name].inputs else "outputs"
                is_socket_value = setting == valued and rest[1:] == ["default_value"]
                is_socket_value |= rest[1:] == ["enabled"]  # It follows from the node's settings.
                if is_in_digest or is_socket_value or setting in _PLACE:
                    continue
                if new.get(key, ...) == own[key]:
                    continue
        yield key


@contextmanager
def _temporary(block: Any) -> Iterator[Any]:
    try:
        yield block
    finally:
        bpy.data.batch_remove([block])
