"""Puts back the variants that the exporter drops.

It drops all of them while its preference is off. With Apply Modifiers, that of Blender 5.2 drops
those of any mesh that a modifier rebuilds.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bmesh
import bpy

from ..gltf.document import Document, load
from ..gltf.edit.editor import Editor, Json, extension
from ..gltf.edit.variants import VARIANTS, VariantCopier
from ..gltf.edit.write import files_of
from . import variants
from .run import export_for_checking
from .settings import uncompressed

_SELECTING = ("use_selection", "use_visible", "use_renderable", "use_active_collection")


def lacking_variants(document: Document) -> dict[int, Any]:
    """The meshes of an export of the open file that have lost their variants, and their objects."""
    if not (variants.any_in_file() and document.count("materials")):
        return {}
    objects = {obj.name: obj for obj in bpy.data.objects if variants.has_variants(obj)}
    return {
        node["mesh"]: objects[node["name"]]
        for node in document.json.get("nodes", ())
        if "mesh" in node and node.get("name") in objects
        if not any(extension(part, VARIANTS) for part in _parts(document.json, node["mesh"]))
    }


def put_back_variants(document: Document, options: Mapping[str, Any], folder: Path) -> Document:
    """An export of the open file with all its variants: itself, or a copy in the scratch folder."""
    if not (bare := lacking_variants(document)):
        return document

    folder = folder / "variants"
    (folder / "samples").mkdir(parents=True, exist_ok=True)
    with _samples(bare) as (collection, names):
        only = dict.fromkeys(_SELECTING, False) | {"collection": collection}
        plain = {"export_hierarchy_full_collections": False, "export_keep_originals": False}
        donor = load(export_for_checking(folder / "samples", uncompressed(options) | only | plain))

    editor = Editor(document)
    copier = VariantCopier(editor, donor)
    for node in donor.json["nodes"]:
        if (mesh := names.get(node["name"])) is not None:
            samples = _parts(donor.json, node["mesh"])
            for part, slot in _with_slots(editor.json, mesh, bare[mesh]):
                copier.copy(samples[slot], part)
    path = folder / document.path.name
    for file, data in files_of(editor, path, "").items():
        file.write_bytes(data)
    return load(path)


def _parts(root: Json, mesh: int) -> list[Json]:
    return root["meshes"][mesh]["primitives"]


def _with_slots(root: Json, mesh: int, obj: Any) -> Iterator[tuple[Json, int]]:
    """Primitives come in the order of their slots, but only for the slots that have faces."""
    slots = defaultdict(list)
    for index, slot in enumerate(obj.material_slots):
        slots[slot.material and slot.material.name].append(index)
    for part in _parts(root, mesh):
        name = root["materials"][part["material"]].get("name") if "material" in part else None
        if slots[name]:
            yield part, slots[name].pop(0)


@contextmanager
def _samples(objects: Mapping[int, Any]) -> Iterator[tuple[str, dict[str, int]]]:
    """A passing collection that has, for each object, its layers and one triangle for each slot.

    Yields its name, and the key of each sample by the sample's name.
    """
    collection = bpy.data.collections.new("Variants")
    bpy.context.scene.collection.children.link(collection)
    names, made = {}, [collection]
    try:
        for key, obj in objects.items():
            mesh, shape = obj.data.copy(), bmesh.new()
            sample = bpy.data.objects.new("Variants", mesh)
            made += [mesh, sample]
            sample.shape_key_clear()
            shape.from_mesh(mesh)
            bmesh.ops.delete(shape, geom=shape.verts[:])
            for slot in range(len(obj.material_slots)):
                corners = [shape.verts.new((x, y, slot)) for x, y in ((0, 0), (1, 0), (0, 1))]
                shape.faces.new(corners).material_index = slot
            shape.to_mesh(mesh)
            shape.free()
            collection.objects.link(sample)
            names[sample.name] = key
        yield collection.name, names
    finally:
        bpy.data.batch_remove(made)
