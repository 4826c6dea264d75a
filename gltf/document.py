"""A .glb or .gltf file: its JSON, and the bytes that the JSON points to."""

import base64
import json
import re
import reprlib
import struct
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import pygltflib

from ..errors import BrdfError
from ..outputs import note_inputs
from . import extensions, schema
from .codecs import meshopt
from .codecs.library import CodecError

T = TypeVar("T")

MAX_FILE_BYTES = 4 << 30
"""The most that a GLB's header can describe."""

_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]{2}", re.IGNORECASE)
"""The start of a URI with a scheme or a host, and of a Windows network path."""


class Document:
    """Objects are decoded and checked when they are first used, so any call can raise BrdfError."""

    def __init__(self, path: Path, root: dict[str, Any], binary: memoryview | None) -> None:
        self.path = path
        self.json = root
        self._binary = binary
        self._memo: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles what was read, and nothing that was derived from it."""
        return Document, (self.path, self.json, self._binary and bytes(self._binary))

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

    @contextmanager
    def decoding(self, label: str) -> Iterator[None]:
        """Names the file, and the part of it, in a decoder's complaint."""
        try:
            yield
        except CodecError as error:
            raise self.error(f"{label} {error}") from error

    def view(self, index: int) -> tuple[memoryview, int | None]:
        """The bytes of a buffer view, with meshopt's compression undone, and its stride."""
        view = self.get("bufferViews", index, pygltflib.BufferView)
        if packed := self._packing(index):
            unpack = partial(self._unpacked, index, packed)
            return self.once(("unpacked", index), unpack), view.byteStride
        return self._stored(index, view), view.byteStride

    def float_step(self, index: int | None) -> float:
        """The coarsest step to which meshopt has rounded a buffer view's floats, or 0."""
        if index is None or (packed := self._packing(index)).get("filter") != meshopt.EXPONENTIAL:
            return 0.0
        return meshopt.largest_step(bytes(self._unpacked(index, packed | {"filter": "NONE"})))

    def resource(self, uri: str) -> bytes:
        """The content of a data URI or of a local file. Nothing is ever fetched."""
        if path := self.file_at(uri):
            return _read(path, f"{self.path.name}: cannot read {unquote(uri)[:200]!r}")
        try:
            return base64.b64decode(unquote(uri.partition(",")[2]))
        except ValueError as error:
            raise self.error("a data URI is not valid base64") from error

    def file_at(self, uri: str) -> Path | None:
        """The local file that a URI names, or None for a data URI."""
        if uri[:5].lower() == "data:":
            return None
        name = unquote(uri)
        if _ELSEWHERE.match(uri) or _ELSEWHERE.match(name.replace(":", "_")):
            raise self.error(f"{reprlib.repr(uri)} is not a local file, and nothing is fetched")
        return self.path.parent / name

    def side_files(self) -> dict[str, Path]:
        """The files beside the document that hold its buffers and images, by URI."""
        uris = {
            self.get(collection, index, kind).uri
            for collection, kind in (("buffers", pygltflib.Buffer), ("images", pygltflib.Image))
            for index in range(self.count(collection))
        }
        return {uri: file for uri in uris - {None} if (file := self.file_at(uri))}

    def buffer(self, index: int) -> memoryview:
        return self.once(("buffer", index), lambda: self._buffer(index))

    def _stored(self, index: int, view: Any) -> memoryview:
        buffer = self.buffer(view.buffer)
        end = view.byteOffset + view.byteLength
        if end > len(buffer):
            raise self.error(f"bufferViews[{index}] runs past the end of its buffer")
        return buffer[view.byteOffset : end]

    def _packing(self, index: int) -> dict[str, Any]:
        """The body of a buffer view's meshopt extension. Empty if it has none."""
        extensions = self.get("bufferViews", index, pygltflib.BufferView).extensions
        where = self.where("bufferViews", index)
        bodies = (schema.extension(extensions, name, where) for name in meshopt.EXTENSIONS)
        return next(filter(None, bodies), {})

    def _unpacked(self, index: int, packed: dict[str, Any]) -> memoryview:
        where = self.where("bufferViews", index)
        view = schema.decode(pygltflib.BufferView, packed, where)  # it has the same members
        count = schema.member(packed, "count", int, 0, where)
        mode = schema.member(packed, "mode", str, "", where)
        filter = schema.member(packed, "filter", str, "NONE", where)
        with self.decoding(f"bufferViews[{index}]"):
            data = bytes(self._stored(index, view))
            return memoryview(meshopt.decode(data, count, view.byteStride or 0, mode, filter))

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
    note_inputs([path, *_named_files(path, root)])
    version = document.member("asset", pygltflib.Asset, pygltflib.Asset()).version
    if version.partition(".")[0] != "2":
        raise document.error(f"glTF version {reprlib.repr(version)} cannot be read, only 2")
    for name in document.member("extensionsRequired", list[str], []):
        if name not in extensions.KNOWN:
            raise document.error(f"it requires the extension {name[:80]!r}, which cannot be read")
    return document


def _named_files(path: Path, root: dict[str, Any]) -> Iterator[Path]:
    """The files of its buffers and images, which even a document with faults must not lose."""
    for entries in (root.get("buffers"), root.get("images")):
        for entry in entries if isinstance(entries, list) else ():
            uri = entry.get("uri") if isinstance(entry, dict) else None
            if isinstance(uri, str) and uri[:5].lower() != "data:" and "\0" not in unquote(uri):
                yield path.parent / unquote(uri)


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
