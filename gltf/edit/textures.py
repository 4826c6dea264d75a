"""Adds images, and the textures that show them."""

import json
import mimetypes

import pygltflib

from ..textures import Sampler, Transform
from .editor import Editor, Json, copied, extension, put, set_extension

IMAGE_EXTENSIONS = {"image/webp": "EXT_texture_webp", "image/ktx2": "KHR_texture_basisu"}
"""The formats that a texture shows through an extension."""
TRANSFORM = "KHR_texture_transform"

SUFFIXES = {
    "image/png": ".png",
    "image/jpeg": ".jpg",
    "image/webp": ".webp",
    "image/avif": ".avif",
    "image/ktx2": ".ktx2",
}


class Textures:
    """Equal samplers and textures are stored once."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._known = {
            _key(collection, entry): index
            for collection in ("samplers", "textures")
            for index, entry in enumerate(editor.all(collection))
        }
        self._shown_by = {_image_of(texture): texture for texture in editor.all("textures")}

    def add_image(self, name: str, data: bytes, mime_type: str) -> int:
        view = self._editor.add_view(data)
        return self._editor.add("images", {"name": name, "mimeType": mime_type, "bufferView": view})

    def info(self, image: int, tex_coord: int, transform: Transform, sampler: Sampler) -> Json:
        """What a material holds in order to show an image."""
        if image in self._shown_by:  # which keeps the fallback of a WebP
            texture = copied(self._shown_by[image])
        else:
            texture = {}
            _show(texture, image, mime_type_of(self._editor.all("images")[image]))
        texture["sampler"] = self._shared("samplers", _sampler(sampler))
        info: Json = {"index": self._shared("textures", texture)}
        put(info, "texCoord", tex_coord, 0)
        moved: Json = {}
        put(moved, "offset", [float(x) for x in transform.offset], [0, 0])
        put(moved, "rotation", float(transform.rotation), 0)
        put(moved, "scale", [float(x) for x in transform.scale], [1, 1])
        set_extension(info, TRANSFORM, moved or None)
        return info

    def _shared(self, collection: str, entry: Json) -> int:
        key = _key(collection, entry)
        if key not in self._known:
            self._known[key] = self._editor.add(collection, entry)
        return self._known[key]


def replace_image(editor: Editor, index: int, data: bytes, mime_type: str) -> None:
    image = editor.all("images")[index]
    image |= {"mimeType": mime_type, "bufferView": editor.add_view(data)}
    image.pop("uri", None)
    for texture in editor.all("textures"):
        if _image_of(texture) == index:
            _show(texture, index, mime_type)
        elif texture.get("source") == index and mime_type in IMAGE_EXTENSIONS:
            del texture["source"]  # it is no fallback any more


def mime_type_of(image: Json) -> str:
    return image.get("mimeType") or mimetypes.guess_type(image["uri"])[0] or "image/png"


def _image_of(texture: Json) -> int | None:
    sources = (extension(texture, name) for name in IMAGE_EXTENSIONS.values())
    return next(filter(None, sources), texture).get("source")


def _show(texture: Json, image: int, mime_type: str) -> None:
    for kind, name in IMAGE_EXTENSIONS.items():
        set_extension(texture, name, {"source": image} if kind == mime_type else None)
    if mime_type not in IMAGE_EXTENSIONS:
        texture["source"] = image
    elif texture.get("source") == image:
        del texture["source"]


def _sampler(sampler: Sampler) -> Json:
    entry: Json = (
        {"magFilter": pygltflib.NEAREST, "minFilter": pygltflib.NEAREST_MIPMAP_NEAREST}
        if sampler.nearest
        else {"magFilter": pygltflib.LINEAR, "minFilter": pygltflib.LINEAR_MIPMAP_LINEAR}
    )
    for key, mode in zip(("wrapS", "wrapT"), sampler.wrap, strict=True):
        put(entry, key, mode, pygltflib.REPEAT)
    return entry


def _key(collection: str, entry: Json) -> str:
    return collection + json.dumps(entry, sort_keys=True)
