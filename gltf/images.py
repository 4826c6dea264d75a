"""A document's images as integer texels, exactly as they are stored."""

import os
import re
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType
from weakref import WeakValueDictionary

import numpy as np
import pygltflib

from . import extensions, schema
from .codecs import avif, ktx2, plain
from .document import Document

CACHE_BYTES = 768 << 20
_MOST_THREADS = 4  # each may hold an image of a gigabyte

_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8",
    "lossless WebP": rb"RIFF.{4}WEBP(VP8X.{14})?VP8L",
    "WebP": rb"RIFF.{4}WEBP",
    "KTX2": rb"\xabKTX 20",
    "AVIF": rb".{4}ftyp",
}
_CODECS: dict[str, ModuleType] = {"KTX2": ktx2, "AVIF": avif}


class _Cache:
    """Keeps the images used last, up to CACHE_BYTES, and finds any that a caller still holds."""

    def __init__(self) -> None:
        self.recent: dict[int, np.ndarray] = {}
        self.alive: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()
        self.bytes = 0
        self._lock = threading.Lock()

    def keep(self, index: int, texels: np.ndarray) -> None:
        with self._lock:
            if self.recent.pop(index, None) is None:
                self.bytes += texels.nbytes
            self.alive[index] = self.recent[index] = texels
            while self.bytes > CACHE_BYTES and len(self.recent) > 1:
                self.bytes -= self.recent.pop(next(iter(self.recent))).nbytes


def texels(document: Document, index: int) -> np.ndarray:
    """(height, width, channels) uint8 or uint16, top row first, with straight alpha."""
    cache = document.once("images", _Cache)
    found = cache.alive.get(index)
    if found is None:
        found = _decode(document, index)
    cache.keep(index, found)
    return found


def decode_all(document: Document, indices: Collection[int]) -> None:
    """Decodes several at a time, which the libraries allow. As many as fit stay in the cache."""
    document.once("images", _Cache)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        list(threads.map(lambda index: texels(document, index).shape, sorted(indices)))


def source(document: Document, index: int) -> int:
    """The image that a viewer shows for one of the document's textures."""
    texture, where = (
        document.get("textures", index, pygltflib.Texture),
        document.where("textures", index),
    )
    for name in extensions.IMAGE_SOURCES:
        body = schema.extension(texture.extensions, name, where)
        if (image := schema.member(body, "source", int, None, where)) is not None:
            return image
    if texture.source is None:
        raise document.error(f"textures[{index}] has no image that can be read")
    return texture.source


def encoded(document: Document, index: int) -> bytes | memoryview:
    """An image's file."""
    image = document.get("images", index, pygltflib.Image)
    if image.uri is not None:
        return document.resource(image.uri)
    if image.bufferView is None:
        raise document.error(f"{_label(document, index)} has no data")
    return document.view(image.bufferView)[0]


def name_of(document: Document, index: int) -> str:
    image = document.get("images", index, pygltflib.Image)
    path = image.uri and document.file_at(image.uri)
    return image.name or (path.name if path else f"Image_{index}")


def format_of(document: Document, index: int) -> str:
    """One of "PNG", "JPEG", "WebP", "lossless WebP", "KTX2" and "AVIF", by the image's content."""

    def recognise() -> str:
        start = bytes(encoded(document, index)[:64])
        for name, signature in _SIGNATURES.items():
            if re.match(signature, start, re.DOTALL):
                return name
        label = _label(document, index)
        raise document.error(f"{label} is not a PNG, JPEG, WebP, KTX2 or AVIF image")

    return document.once(("image format", index), recognise)


def is_lossy(document: Document, index: int) -> bool:
    return format_of(document, index) not in ("PNG", "lossless WebP")


def size(document: Document, index: int) -> tuple[int, int]:
    """Width and height, without decoding the texels."""
    with document.decoding(_label(document, index)):
        return _codec(document, index).size(bytes(encoded(document, index)))


def _decode(document: Document, index: int) -> np.ndarray:
    with document.decoding(_label(document, index)):
        return _codec(document, index).decode(bytes(encoded(document, index)))


def _codec(document: Document, index: int) -> ModuleType:
    return _CODECS.get(format_of(document, index), plain)


def _label(document: Document, index: int) -> str:
    name = document.get("images", index, pygltflib.Image).name
    return f"images[{index}]" + (f" ({name[:80]!r})" if name else "")
