"""Accessors to arrays: strided, sparse and normalised."""

from collections.abc import Container
from typing import Any

import numpy as np
import pygltflib

from .document import Document

MAX_IMPLICIT_COUNT = 1 << 24
"""An accessor with no buffer view is all zeros, so nothing else bounds its size."""

_TYPES: dict[int, np.dtype] = {
    pygltflib.BYTE: np.dtype("i1"),
    pygltflib.UNSIGNED_BYTE: np.dtype("u1"),
    pygltflib.SHORT: np.dtype("<i2"),
    pygltflib.UNSIGNED_SHORT: np.dtype("<u2"),
    pygltflib.UNSIGNED_INT: np.dtype("<u4"),
    pygltflib.FLOAT: np.dtype("<f4"),
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def floats(
    document: Document,
    index: int,
    widths: Container[int] = range(17),
    decoded: np.ndarray | None = None,
) -> np.ndarray:
    """An accessor as (components, count) float32. The arguments are those of `elements`."""
    accessor = document.get("accessors", index, pygltflib.Accessor)
    stored = elements(document, index, widths, decoded)
    values = stored.T.astype(np.float32, order="C")
    if stored.dtype.kind == "f":
        if not np.isfinite(values).all():
            raise document.error(f"accessors[{index}] holds NaN or infinity")
    elif accessor.normalized:
        values = np.maximum(values / np.float32(np.iinfo(stored.dtype).max), -1)
    return values


def indices(document: Document, index: int, limit: int) -> np.ndarray:
    """An accessor of whole numbers below `limit`."""
    return _below(document, index, elements(document, index, (1,))[:, 0], limit)


def _below(document: Document, index: int, stored: np.ndarray, limit: int) -> np.ndarray:
    if stored.dtype.kind != "u":
        raise document.error(f"the indices of accessors[{index}] are not unsigned integers")
    if stored.size and stored.max() >= limit:
        raise document.error(f"accessors[{index}] holds index {stored.max()}, of only {limit}")
    return stored.astype(np.intp)


def elements(
    document: Document,
    index: int,
    widths: Container[int] = range(17),
    decoded: np.ndarray | None = None,
) -> np.ndarray:
    """(count, components), in the stored type.

    `widths` are the component counts allowed, and `decoded` what Draco holds for the accessor.
    """
    accessor = document.get("accessors", index, pygltflib.Accessor)
    width = _WIDTHS.get(accessor.type)
    if width is None or width not in widths:
        raise document.error(f"accessors[{index}] has the wrong type for its use")

    def stored_type(component: int) -> np.dtype:
        if component not in _TYPES:
            raise document.error(f"accessors[{index}] has the unknown componentType {component}")
        return _TYPES[component]

    def read(source: Any, count: int, width: int, dtype: np.dtype) -> np.ndarray:
        data, stride = document.view(source.bufferView)
        size = width * dtype.itemsize
        stride = stride or size
        if not size <= stride <= 252:
            raise document.error(f"accessors[{index}] does not fit the byteStride {stride}")
        if source.byteOffset + max(stride * (count - 1) + size, 0) > len(data):
            raise document.error(f"accessors[{index}] runs past the end of its buffer view")
        return np.ndarray((count, width), dtype, data, source.byteOffset, (stride, dtype.itemsize))

    dtype = stored_type(accessor.componentType)
    if decoded is not None:
        if decoded.shape[1:] != (width,):
            raise document.error(f"accessors[{index}] and its Draco geometry differ in type")
        return decoded.astype(dtype, copy=False)  # DracoPy widens 16-bit integers
    if accessor.bufferView is not None:
        values = read(accessor, accessor.count, width, dtype)
    elif accessor.count <= MAX_IMPLICIT_COUNT:
        values = np.zeros((accessor.count, width), dtype)
    else:
        raise document.error(f"accessors[{index}] has {accessor.count} elements but no data")

    if sparse := accessor.sparse:
        rows = read(sparse.indices, sparse.count, 1, stored_type(sparse.indices.componentType))
        values = values.copy()
        values[_below(document, index, rows[:, 0], accessor.count)] = read(
            sparse.values, sparse.count, width, dtype
        )
    return values
