"""Puts a plan's materials into the file."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from ...gltf.animated import driven_fields
from ...gltf.edit import materials
from ...gltf.edit.editor import Editor, Json, copied, put
from ...gltf.edit.pointers import (
    add_channel,
    drop_channels,
    drop_empty_clips,
    follow_materials,
    set_resting,
)
from ...gltf.edit.textures import Textures
from ...gltf.edit.variants import wearers
from ..edits import Animation, Image, MaterialEdit, Plan, TextureInfo


def add_materials(editor: Editor, plan: Plan) -> dict[MaterialEdit, int]:
    """Returns the index of each. It is that of its base, if nothing else wears the base."""
    textures, source = Textures(editor), editor.source.json

    @cache
    def index_of(image: Image | int) -> int:
        if isinstance(image, int):
            return image
        return textures.add_image(image.name, image.data, image.mime_type)

    def info(texture: TextureInfo) -> Json:
        image = index_of(texture.image)
        return textures.info(image, texture.tex_coord, texture.transform, texture.sampler)

    taken, animated = _still_worn(source, plan), driven_fields(source)
    indices: dict[MaterialEdit, int] = {}
    successors = defaultdict(list, {index: [index] for index in taken})
    for edit in dict.fromkeys(e for surface in plan.surfaces for e in surface.materials.values()):
        material = {} if edit.base is None else copied(source["materials"][edit.base])
        infos = {field: info(v.texture) for field, v in edit.values.items() if v.texture}
        _change(material, edit, infos, edit.base in animated or bool(edit.animation))
        if edit.base is None or edit.base in taken:
            indices[edit] = editor.add("materials", material)
        else:
            editor.all("materials")[edit.base] = material
            indices[edit] = edit.base
            taken.add(edit.base)
        if edit.base is not None:
            successors[edit.base].append(indices[edit])
    follow_materials(editor, successors)
    for edit, index in indices.items():
        if edit.animation:
            _animate(editor, index, edit.animation, edit.values.keys())
    drop_empty_clips(editor)
    return indices


def _animate(editor: Editor, index: int, animation: Animation, written: Collection[str]) -> None:
    drop_channels(editor, index, written)
    for path, keys in animation.channels.items():
        if set_resting(editor.all("materials")[index], path, keys.resting) and len(keys.seconds):
            add_channel(editor, animation.clip, index, path, keys.seconds, keys.values)


def _change(material: Json, edit: MaterialEdit, infos: dict[str, Json], animated: bool) -> None:
    material["name"] = edit.name
    factors = {field: value.factor for field, value in edit.values.items()}
    materials.set_values(material, factors, infos, animated)
    if edit.alpha_mode is not None:
        materials.set_alpha_mode(material, edit.alpha_mode)
    if edit.double_sided is not None:
        put(material, "doubleSided", bool(edit.double_sided), False)
    if edit.unlit is not None:
        materials.set_unlit(material, edit.unlit)


def _still_worn(root: Json, plan: Plan) -> set[int]:
    replaced = {(s.node, s.address[1], index) for s in plan.surfaces for index in s.materials}
    shown = [(n, node["mesh"]) for n, node in enumerate(root.get("nodes", ())) if "mesh" in node]
    unshown = set(range(len(root.get("meshes", ())))) - {mesh for _, mesh in shown}
    return {
        wearer["material"]
        for node, mesh in (*shown, *((None, mesh) for mesh in unshown))
        for number, primitive in enumerate(root["meshes"][mesh]["primitives"])
        for wearer in wearers(primitive)
        if "material" in wearer and (node, number, wearer["material"]) not in replaced
    }
