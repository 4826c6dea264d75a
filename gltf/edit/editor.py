"""A copy of a document that can be added to."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygltflib

from ..codecs import meshopt
from ..document import Document
from .meshopt import compressed, filtered

Json = dict[str, Any]

DATA = "<data>"
"""The key under which a buffer view holds its bytes until the file is written."""

_COMPONENT_TYPES = {
    "int8": pygltflib.BYTE,
    "uint8": pygltflib.UNSIGNED_BYTE,
    "int16": pygltflib.SHORT,
    "uint16": pygltflib.UNSIGNED_SHORT,
    "uint32": pygltflib.UNSIGNED_INT,
    "float32": pygltflib.FLOAT,
}


class Editor:
    """Entries keep the indices that they have in `source` until the file is written."""

    def __init__(self, source: Document) -> None:
        self.source = source
        self.json: Json = copied(source.json)
        used = source.member("extensionsUsed", list[str], [])
        self._packing = next((name for name in meshopt.EXTENSIONS if name in used), None)
        for view in self.all("bufferViews"):
            stored = stored_range(view)
            start = stored.get("byteOffset", 0)
            view[DATA] = source.buffer(stored["buffer"])[start : start + stored["byteLength"]]

    def all(self, collection: str) -> list[Json]:
        return self.json.get(collection, [])

    def add(self, collection: str, entry: Json) -> int:
        self.json.setdefault(collection, []).append(entry)
        return len(self.json[collection]) - 1

    def add_view(self, data: bytes, **members: int) -> int:
        return self.add("bufferViews", {"byteLength": len(data), **members, DATA: data})

    def add_indices(self, indices: np.ndarray) -> int:
        """Of triangles. Under meshopt, each may come to start at another corner."""
        values = smallest_indices(indices).reshape(-1, 1)
        view = self._add_rows(values, "TRIANGLES", target=pygltflib.ELEMENT_ARRAY_BUFFER)
        return self.add("accessors", {"bufferView": view, **describe(values)})

    def add_attribute(self, values: np.ndarray, like: Json) -> int:
        """Stores (count, components) values as the accessor `like` stores its own."""
        stored, is_filtered = values, self._is_filtered(like)
        if is_filtered:
            stored, values = filtered(values)
        accessor = describe(values, like)
        rows = np.flatnonzero(values.any(axis=1))
        if "sparse" in like and "bufferView" not in like and len(rows):
            indices = smallest_indices(rows)
            accessor["sparse"] = {
                "count": len(rows),
                "indices": {
                    "bufferView": self.add_view(indices.tobytes()),
                    "componentType": _COMPONENT_TYPES[indices.dtype.name],
                },
                "values": {"bufferView": self.add_view(values[rows].tobytes())},
            }
        else:
            # Each vertex must start on a multiple of four bytes.
            padded = np.pad(stored, ((0, 0), (0, -stored[0].nbytes % 4 // stored.itemsize)))
            stride = {} if padded.shape == values.shape else {"byteStride": padded[0].nbytes}
            accessor["bufferView"] = self._add_rows(
                padded, "ATTRIBUTES", is_filtered, target=pygltflib.ARRAY_BUFFER, **stride
            )
        return self.add("accessors", accessor)

    def _is_filtered(self, accessor: Json) -> bool:
        view = self.all("bufferViews")[accessor["bufferView"]] if "bufferView" in accessor else {}
        return stored_range(view).get("filter") == meshopt.EXPONENTIAL

    def _add_rows(
        self, rows: np.ndarray, mode: str, is_filtered: bool = False, **members: int
    ) -> int:
        """A view that is compressed if the source's are. `mode` is meshopt's."""
        if not self._packing:
            return self.add_view(rows.tobytes(), **members)
        data, body = compressed(rows, mode, is_filtered)
        view = {"byteLength": rows.nbytes, **members, "extensions": {self._packing: body}}
        return self.add("bufferViews", view | {DATA: data})


def describe(values: np.ndarray, like: Json | None = None) -> Json:
    """An accessor for (count, components) values that does not yet say where they are."""
    count, width = values.shape
    storage = ("bufferView", "byteOffset", "sparse")
    accessor = {key: value for key, value in (like or {}).items() if key not in storage} | {
        "componentType": _COMPONENT_TYPES[values.dtype.name],
        "count": count,
        "type": f"VEC{width}" if width > 1 else "SCALAR",
    }
    if "min" in accessor:
        accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
    return accessor


def smallest_indices(indices: np.ndarray) -> np.ndarray:
    """The largest value of a type is reserved, and some graphics APIs have no 8-bit indices."""
    return indices.astype(np.uint16 if indices.max() < 0xFFFF else np.uint32)


def stored_range(view: Json) -> Json:
    """The object that says where a buffer view's bytes lie: itself, unless it is compressed."""
    extensions = view.get("extensions", {})
    return next((extensions[name] for name in meshopt.EXTENSIONS if name in extensions), view)


def primitives(root: Json) -> Iterator[Json]:
    for mesh in root.get("meshes", ()):
        yield from mesh["primitives"]


def extension(owner: Json, name: str) -> Json:
    """The body of an extension, or an empty one that belongs to nothing."""
    return owner.get("extensions", {}).get(name, {})


def set_extension(owner: Json, name: str, body: Json | None) -> None:
    """None takes it away."""
    extensions = owner.setdefault("extensions", {})
    put(extensions, name, body)
    put(owner, "extensions", extensions, {})


def put(owner: Json, key: str, value: Any, default: Any = None) -> None:
    """Sets a member, or leaves it out if it has its default."""
    if value == default:
        owner.pop(key, None)
    else:
        owner[key] = value


def copied(value: Any) -> Any:
    return json.loads(json.dumps(value))  # several times as fast as copy.deepcopy
