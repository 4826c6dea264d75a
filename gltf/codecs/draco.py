"""KHR_draco_mesh_compression, through DracoPy."""

import struct
from collections.abc import Mapping

import numpy as np

from .library import MAX_DECODED_BYTES, CodecError, library

EXTENSION = "KHR_draco_mesh_compression"

MAX_TRIANGLES = MAX_DECODED_BYTES // 32

_HEADER = struct.Struct("<5s4BH")
_EDGEBREAKER, _HAS_METADATA = 1, 0x8000


def decode(data: bytes, ids: Mapping[str, int]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """(T, 3) vertex indices, and (vertices, components) for each attribute's name and unique id."""
    dracopy = library("DracoPy", "Draco geometry")
    if max(_claimed_counts(data), default=0) > MAX_TRIANGLES:
        raise CodecError(f"has more than {MAX_TRIANGLES:,} triangles or vertices of Draco geometry")
    try:
        mesh = dracopy.decode(data)
        found = {name: mesh.get_attribute_by_unique_id(number) for name, number in ids.items()}
        triangles = np.asarray(mesh.faces, np.uint32).reshape(-1, 3)
    except Exception as error:  # the binding raises half a dozen kinds, and Exception itself
        raise CodecError("is damaged Draco geometry") from error
    for name, attribute in found.items():
        if attribute is None or attribute["data"] is None:
            raise CodecError(f"is Draco geometry that lacks its {name[:80]!r}")
    return triangles, {name: attribute["data"] for name, attribute in found.items()}


def _claimed_counts(data: bytes) -> list[int]:
    """The numbers of triangles and vertices that the decoder would set memory aside for."""
    if len(data) < _HEADER.size:
        return []
    *_, method, flags = _HEADER.unpack_from(data)
    stream = _Stream(data, _HEADER.size)
    if flags & _HAS_METADATA:
        stream.skip_metadata()
    stream.place += method == _EDGEBREAKER  # the kind of traversal
    return [stream.varint(), stream.varint()]


class _Stream:
    """Enough of the bitstream (version 2.2) to reach its counts."""

    def __init__(self, data: bytes, place: int) -> None:
        self._data, self.place = data, place

    def byte(self) -> int:
        if self.place >= len(self._data):
            raise CodecError("is damaged Draco geometry")
        self.place += 1
        return self._data[self.place - 1]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return value

    def skip_metadata(self) -> None:
        for _ in range(self.varint()):
            self.varint()  # the attribute that it describes
            self._skip_tree()
        self._skip_tree()

    def _skip_tree(self) -> None:
        waiting = self._skip_entries()
        while waiting:
            self._skip(self.byte())  # the branch's name
            waiting += self._skip_entries() - 1

    def _skip_entries(self) -> int:
        """Returns the number of branches that follow them."""
        for _ in range(self.varint()):
            self._skip(self.byte())
            self._skip(self.varint())
        return self.varint()

    def _skip(self, length: int) -> None:
        self.place += length
