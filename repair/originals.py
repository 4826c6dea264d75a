"""What a repair replaced, and the way back.

All of it is kept in custom properties, so it is saved with the file and needs no add-on.
"""

import hashlib
from collections.abc import Hashable, Iterable
from typing import Any

import bpy

from ..nodes.graph.describe import describe
from .plan import BAKE_UV

ORIGINAL = "gltf_brdf_original"
"""On a material, object or collection: the block that it stands in for, which this keeps alive."""

MADE = "gltf_brdf_made"
"""Marks the images, node groups, meshes and child objects that a repair created."""

OWN_SLOTS = "gltf_brdf_slots"
"""On an object: the material slots that a repair linked to it instead of to its mesh."""

OWN_NAME = "gltf_brdf_name"
"""On an object that was replaced: the name that its stand-in took."""


FROZEN = "gltf_brdf_frozen"
"""Marks a stand-in whose mesh is its original's evaluated geometry."""

DIGEST = "gltf_brdf_digest"
"""On a repaired material: a hash of its nodes as the repair left them."""


def original_of(block: Any) -> Any:
    """The block that this one stands in for, or None."""
    original = block.get(ORIGINAL)
    return original if isinstance(original, bpy.types.ID) and not block.library else None


def digest(material: Any) -> str:
    """Groups and images that it shares with its original are left out: those are the user's."""

    def made_block(block: Any) -> Hashable:
        if MADE not in block:
            return None
        if isinstance(block, bpy.types.NodeTree):
            return describe(block, made_block)
        return block.is_dirty, block.packed_file and block.packed_file.size

    facts = material.use_backface_culling, describe(material.node_tree, made_block)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def is_as_repaired(material: Any) -> bool:
    """Whether it is a repair that nobody has worked on since, which can simply be made again."""
    return bool(original_of(material)) and material.get(DIGEST) == digest(material)


def restore(materials: Iterable[Any]) -> None:
    """Puts the originals of repaired materials back, and removes all that only they needed."""
    repaired = [material for material in materials if original_of(material)]
    if not repaired:
        return
    for material in repaired:
        material.user_remap(original_of(material))
    bpy.data.batch_remove(repaired)
    tidy()


def tidy() -> None:
    """Undoes each change to an object that no repaired material needs any longer."""
    in_use = {obj for obj in bpy.data.objects if any(map(_is_repaired, obj.material_slots))}
    needed = {obj.data for obj in in_use}
    in_use |= {obj.parent for obj in in_use if MADE in obj}
    for obj in bpy.data.objects:
        if OWN_SLOTS in obj and not obj.library:
            _release_slots(obj)
    for mesh in bpy.data.meshes:
        if BAKE_UV in mesh.uv_layers and mesh not in needed and not mesh.library:
            mesh.uv_layers.remove(mesh.uv_layers[BAKE_UV])
    bpy.data.batch_remove(
        [obj for obj in bpy.data.objects if MADE in obj and obj.parent not in in_use]
    )
    for obj in [obj for obj in bpy.data.objects if original_of(obj) and obj not in in_use]:
        _put_back(obj, bpy.data.objects)
    for collection in list(filter(original_of, bpy.data.collections)):
        if not any(map(original_of, collection.all_objects)):
            _put_back(collection, bpy.data.collections)
    made = (bpy.data.node_groups, bpy.data.images, bpy.data.meshes)
    while unused := [b for blocks in made for b in blocks if MADE in b and not b.users]:
        bpy.data.batch_remove(unused)


def _is_repaired(slot: Any) -> bool:
    return bool(slot.material and original_of(slot.material))


def _release_slots(obj: Any) -> None:
    slots, kept = obj.material_slots, []
    for index in (index for index in obj[OWN_SLOTS] if index < len(slots)):
        if _is_repaired(slots[index]):
            kept.append(index)
        elif slots[index].link == "OBJECT" and slots[index].material == obj.data.materials[index]:
            slots[index].material, slots[index].link = None, "DATA"
    obj[OWN_SLOTS] = kept
    if not kept:
        del obj[OWN_SLOTS]


def _put_back(stand_in: Any, blocks: Any) -> None:
    original = original_of(stand_in)
    del stand_in[ORIGINAL]
    if OWN_NAME in original:  # it may have been moved since
        original.matrix_basis = stand_in.matrix_basis
    stand_in.user_remap(original)
    blocks.remove(stand_in)
    if OWN_NAME in original:
        original.name = original.pop(OWN_NAME)
