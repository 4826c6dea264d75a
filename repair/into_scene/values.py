"""What a material of the file comes to once it has been edited, in the terms of a scene."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...gltf import images, materials
from ...gltf.document import Document
from ...gltf.edit.textures import mime_type_of
from ...gltf.properties import PROPERTIES
from ..edits import Image, MaterialEdit, TextureInfo, Value
from .sockets import TOGETHER


def values_of(document: Document, edit: MaterialEdit, fields: set[str]) -> dict[str, Value]:
    """These fields and those that go with them: as the edit has them, or else as exported."""
    base = materials.read(document, edit.base)
    fields = fields.union(*(group for group in TOGETHER if fields.intersection(group)))
    values = {}
    for field in (field for field in PROPERTIES if field in fields):
        value = edit.values.get(field) or _exported(base, field)
        if value.texture and isinstance(value.texture.image, int):
            image = _image(document, value.texture.image)
            value = replace(value, texture=replace(value.texture, image=image))
        values[field] = value
    if "alpha" in values and (edit.alpha_mode or base.alpha_mode) == "OPAQUE":
        values["alpha"] = Value(1.0)
    return values


def _exported(material: materials.Material, field: str) -> Value:
    if (own := material.textures.get(field)) is None:
        return Value(material.factor(field))
    info = TextureInfo(own.image, own.tex_coord, own.transform, own.sampler)
    return Value(material.factor(field), info)


def _image(document: Document, index: int) -> Image:
    def make() -> Image:
        name, data = images.name_of(document, index), bytes(images.encoded(document, index))
        own = next((i.name_full for i in bpy.data.images if _holds(i, data)), None)
        mime_type = mime_type_of(document.get("images", index))
        return Image(name, data, mime_type, images.size(document, index), own)

    return document.once(("as a plan's image", index), make)


def _holds(image: Any, data: bytes) -> bool:
    """The exporter copies an image's file where it can."""
    if packed := image.packed_file:
        return packed.size == len(data) and packed.data == data
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
