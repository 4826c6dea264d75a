"""A .glb or .gltf file: its JSON, and the bytes that the JSON points to."""

import base64
import json
import re
import reprlib
import struct
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import pygltflib

from ..errors import BrdfError
from . import schema

T = TypeVar("T")

MAX_FILE_BYTES = 4 << 30
"""The most that a GLB's header can describe."""

_UNREADABLE = {
    "KHR_draco_mesh_compression": "Draco geometry",
    "EXT_meshopt_compression": "meshopt geometry",
    "KHR_meshopt_compression": "meshopt geometry",
    "KHR_texture_basisu": "KTX2 textures",
    "EXT_texture_avif": "AVIF textures",
    "KHR_materials_pbrSpecularGlossiness": "specular-glossiness materials",
}
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]{2}", re.IGNORECASE)
"""The start of a URI with a scheme or a host, and of a Windows network path."""


class Document:
    """Objects are decoded and checked when they are first used, so any call can raise BrdfError."""

    def __init__(self, path: Path, root: dict[str, Any], binary: memoryview | None) -> None:
        self.path = path
        self.json = root
        self._binary = binary
        self._memo: dict[Hashable, Any] = {}

    def error(self, problem: str) -> BrdfError:
        return BrdfError(f"{self.path.name}: {problem}")

    def where(self, collection: str, index: int) -> str:
        """How errors name an object."""
        return f"{self.path.name}: {collection}[{index}]"

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keeps what is derived from the document for as long as the document lives."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def member(self, key: str, kind: Any, default: Any) -> Any:
        """A member of the root object."""
        return schema.member(self.json, key, kind, default, f"{self.path.name}: glTF")

    def count(self, collection: str) -> int:
        return len(self.member(collection, list, []))

    def get(self, collection: str, index: int, kind: Any = dict) -> Any:
        """One entry of a root list, as the pygltflib class `kind` or else as it stands."""
        if not 0 <= index < self.count(collection):
            raise self.error(f"{collection}[{index}] is used but does not exist")
        return schema.decode(kind, self.json[collection][index], self.where(collection, index))

    def view(self, index: int) -> tuple[memoryview, int | None]:
        """The bytes of a buffer view, and its stride."""
        view = self.get("bufferViews", index, pygltflib.BufferView)
        buffer = self.once(("buffer", view.buffer), lambda: self._buffer(view.buffer))
        end = view.byteOffset + view.byteLength
        if end > len(buffer):
            raise self.error(f"bufferViews[{index}] runs past the end of its buffer")
        return buffer[view.byteOffset : end], view.byteStride

    def resource(self, uri: str) -> bytes:
        """The content of a data URI or of a local file. Nothing is ever fetched."""
        if uri[:5].lower() == "data:":
            try:
                return base64.b64decode(unquote(uri.partition(",")[2]))
            except ValueError as error:
                raise self.error("a data URI is not valid base64") from error
        name = unquote(uri)
        if _ELSEWHERE.match(uri) or _ELSEWHERE.match(name.replace(":", "_")):
            raise self.error(f"{reprlib.repr(uri)} is not a local file, and nothing is fetched")
        return _read(self.path.parent / name, f"{self.path.name}: cannot read {name[:200]!r}")

    def _buffer(self, index: int) -> memoryview:
        buffer = self.get("buffers", index, pygltflib.Buffer)
        if buffer.uri is not None:
            data = memoryview(self.resource(buffer.uri))
        elif index == 0 and self._binary is not None:
            data = self._binary
        else:
            raise self.error(f"buffers[{index}] has no data")
        if len(data) < buffer.byteLength:
            raise self.error(
                f"buffers[{index}] is truncated: {len(data)} of {buffer.byteLength} bytes"
            )
        return data


def load(path: Path) -> Document:
    """Opens a glTF 2 file. Its content, not its name, says whether it is a GLB."""
    data = memoryview(_read(path, f"cannot read {path}"))
    text, binary = _chunks(data, path) if data[:4] == pygltflib.MAGIC else (data, None)
    try:
        root = json.loads(str(text, "utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BrdfError(f"{path.name} is not a glTF file, or is damaged: {error}") from error
    if not isinstance(root, dict) or "asset" not in root:
        raise BrdfError(f"{path.name} is not a glTF file: it has no asset")

    document = Document(path, root, binary)
    version = document.member("asset", pygltflib.Asset, pygltflib.Asset()).version
    if version.partition(".")[0] != "2":
        raise document.error(f"glTF version {reprlib.repr(version)} cannot be read, only 2")
    for name in document.member("extensionsRequired", list[str], []):
        if name in _UNREADABLE:
            raise document.error(f"{_UNREADABLE[name]} ({name}) cannot be read")
    return document


def _read(path: Path, failure: str) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BrdfError(f"{failure}: it is larger than {MAX_FILE_BYTES >> 30} GB")
        if not path.is_file():
            raise BrdfError(f"{failure}: it is not a file")
        return path.read_bytes()
    except OSError as error:
        raise BrdfError(f"{failure}: {error.strerror}") from error
    except ValueError as error:
        raise BrdfError(f"{failure}: that is not a file name") from error


def _chunks(data: memoryview, path: Path) -> tuple[memoryview, memoryview | None]:
    """The JSON and the binary chunk of a GLB."""
    truncated = BrdfError(f"{path.name} is truncated")
    if len(data) < 12:
        raise truncated
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise BrdfError(f"{path.name}: GLB version {version} cannot be read, only 2")
    if length > len(data):
        raise truncated

    chunks: dict[bytes, memoryview] = {}
    end = 12
    for _ in range(2):  # the two standard chunks come first
        if end + 8 <= length:
            size, kind = struct.unpack_from("<I4s", data, end)
            start, end = end + 8, end + 8 + size
            if end > length:
                raise truncated
            chunks[kind] = data[start:end]
    if b"JSON" not in chunks:
        raise BrdfError(f"{path.name} is damaged: it has no JSON chunk")
    return chunks[b"JSON"], chunks.get(b"BIN\0")
