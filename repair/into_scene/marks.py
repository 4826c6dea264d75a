"""How a file remembers its repairs: in custom properties, which need no add-on to be saved."""

import hashlib
from collections.abc import Hashable, Iterable
from typing import Any

import bpy

from ...contents import CONTENTS, record, system_properties
from ...nodes.graph.describe import describe

ORIGINAL = "gltf_brdf_original"
"""On a repaired material's node tree: the material that it stands for, which this keeps alive.

Versions 0.1.0 and 0.2.0 kept it on the material, where it crashes an export of custom properties.
"""

GIVEN_NAME = "gltf_brdf_name"
"""On a repaired material: the name that Fix gave it."""

DIGEST = "gltf_brdf_digest"
"""On a repaired material: a hash of what it computed as Fix left it, alike in every Blender."""

MADE = "gltf_brdf_made"
"""On the data-blocks that a repair made for its material."""

OWN_SLOTS = "gltf_brdf_slots"
"""On an object: the slots that a repair linked to it instead of to its mesh."""

AT_EXPORT = "gltf_brdf_at_export"
"""On a material that is repaired at export. A scene holds it for those of libraries, by name."""

_SETTINGS = ("displacement_method", "metallic", "pass_index", "roughness", "surface_render_method")


def original_of(material: Any) -> Any:
    """The material that this one is a repair of, or None.

    Copying a repair copies its marks too, but the copy is the user's own. So the repair is the one
    that still has its given name, or the only one if the user has renamed it.
    """
    original = _pointer(material)
    if material.library or not isinstance(original, bpy.types.Material):
        return None
    return original if has_given_name(material) or not copies_of(material) else None


def _pointer(material: Any) -> Any:
    tree = material.node_tree
    return (tree and tree.get(ORIGINAL)) or material.get(ORIGINAL)


def is_repaired(material: Any) -> bool:
    """Whether Restore has anything to do for it."""
    return bool(original_of(material)) or is_marked(material)


def has_given_name(material: Any) -> bool:
    name = material.name
    if GIVEN_NAME in material:
        return name == material[GIVEN_NAME]
    return name.startswith(f"{_pointer(material).name} (") and name.endswith(")")  # as in 0.1.0


def copies_of(material: Any) -> list[Any]:
    """The other materials that have the same marks."""
    return [
        other
        for other in bpy.data.materials
        if other != material
        and all(other.get(key) == material.get(key) for key in (GIVEN_NAME, DIGEST))
        and _pointer(other) == _pointer(material)
    ]


def point_to_original(material: Any, original: Any) -> None:
    material.node_tree[ORIGINAL], material[GIVEN_NAME] = original, material.name


def mark_as_repair(material: Any, original: Any) -> None:
    point_to_original(material, original)
    material[DIGEST] = f"{_nodes_digest(material)}-{_settings_digest(material)}"
    record(material)


def remove_mark(block: Any, key: str) -> None:
    block.pop(key, None)
    system_properties(block).pop(key, None)


def unmark(block: Any) -> None:
    for key in (ORIGINAL, GIVEN_NAME, DIGEST, CONTENTS, MADE, AT_EXPORT):
        remove_mark(block, key)
    if tree := getattr(block, "node_tree", None):
        tree.pop(ORIGINAL, None)


def has_its_digest(material: Any) -> bool:
    """Whether it is a repair that computes what it did. That alone does not show it unedited."""
    if not (original_of(material) and has_given_name(material)):
        return False
    nodes, _, settings = material.get(DIGEST, "").partition("-")
    if settings:
        return (nodes, settings) == (_nodes_digest(material), _settings_digest(material))
    return nodes in (_nodes_digest(material), _nodes_digest(material, portable=False))  # 0.1.0's


def _nodes_digest(material: Any, portable: bool = True) -> str:
    """Groups and images that it shares with its original are left out: those are the user's."""

    def made_block(block: Any) -> Hashable:
        if MADE not in block:
            return None
        if isinstance(block, bpy.types.NodeTree):
            return describe(block, made_block, portable)
        return block.is_dirty, block.packed_file and block.packed_file.size

    return _hash(material.use_backface_culling, describe(material.node_tree, made_block, portable))


def _settings_digest(material: Any) -> str:
    """Of what a user can change without changing what the nodes compute."""
    tree = material.node_tree
    return _hash(
        [(n.name, n.label, getattr(n, "image", None) and n.image.name) for n in tree.nodes],
        [material.diffuse_color[:], *(getattr(material, name) for name in _SETTINGS)],
        sorted(
            (key, value if isinstance(value, int | float | str) else None)
            for key, value in material.items()
            if not key.startswith(("gltf_brdf", "cycles"))
        ),
        is_animated(material),
    )


def _hash(*facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def is_animated(material: Any) -> bool:
    blocks = [material, material.node_tree] if material.node_tree else [material]
    for block in blocks:
        blocks += {n.node_tree for n in getattr(block, "nodes", ()) if n.type == "GROUP"} - {None}
    animations = (block.animation_data for block in blocks)
    return any(a and (a.action or len(a.drivers) or len(a.nla_tracks)) for a in animations)


def marked_materials() -> tuple[str, ...]:
    """The materials that Fix has left to be repaired at export."""
    return tuple(m.name_full for m in bpy.data.materials if m.users and is_marked(m))


def is_marked(material: Any) -> bool:
    return bool(material.get(AT_EXPORT)) or any(
        material.name_full in scene.get(AT_EXPORT, ()) for scene in bpy.data.scenes
    )


def set_marked(materials: Iterable[Any], at_export: bool) -> None:
    foreign = set()
    for material in materials:
        if not is_local(material):
            foreign.add(material.name_full)
        elif at_export:
            material[AT_EXPORT] = True
        else:
            material.pop(AT_EXPORT, None)
    for scene in filter(is_local, bpy.data.scenes):
        earlier = set(scene.pop(AT_EXPORT, ()))
        if names := earlier | foreign if at_export else earlier - foreign:
            scene[AT_EXPORT] = sorted(names)


def is_local(block: Any) -> bool:
    """Whether any change to a data-block is saved with this file."""
    return not (block.library or block.override_library)


def by_name(blocks: Any) -> dict[str, Any]:
    return {block.name_full: block for block in blocks}
