"""A UV layout without overlaps, for any triangles, and a file that carries it.

Connected triangles that face the same axis make a chart, which is projected along that axis. The
charts are stood on shelves, tallest first, at the largest scale that fits.
"""

from pathlib import Path

import numpy as np
import pygltflib

from ..errors import BrdfError
from ..gltf.mikktspace import weld
from ..gltf.nodes import Y_UP_TO_Z_UP
from . import raster

_GUTTER = 3
"""Texels between two charts, so that filtering does not mix them."""

_MAX_PEELS = 6
"""How often the hidden layer of a chart is peeled off whole, before it is cut into triangles."""


def unwrap(positions: np.ndarray, size: int, name: str) -> np.ndarray:
    """(T, 3, 2) corners in texels, for (T, 3, 3) corners in space."""
    normals = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])
    axis = np.abs(normals).argmax(axis=1)
    behind = np.take_along_axis(normals, axis[:, None], 1)[:, 0] < 0
    plane = (axis[:, None] + np.where(behind[:, None], [1, 2], [2, 1])) % 3  # none is mirrored
    flat = np.take_along_axis(positions, plane[:, None], 2)

    centred = (positions - positions[0, 0]).reshape(-1, 3).T.astype(np.float32)
    sides = (2 * axis + behind).repeat(3).astype(np.float32)
    joined = weld(np.vstack([centred, sides])).reshape(-1, 3)
    charts, peels = _connected(joined), 0
    while True:
        corners = _pack(flat, charts, size, name)
        folded = raster.hidden_texels(corners, size) > 0  # a spiral lies over itself
        if not folded.any():
            return corners
        peels += 1
        apart = _connected(joined[folded]) if peels <= _MAX_PEELS else np.arange(folded.sum())
        charts[folded] = charts.max() + 1 + apart


def _connected(triangles: np.ndarray) -> np.ndarray:
    """A label for each triangle, shared by those that vertices join."""
    root = np.arange(triangles.max() + 1)
    while True:
        roots = root[triangles]
        least = roots.min(axis=1)
        if np.all(roots == least[:, None]):
            return least
        np.minimum.at(root, roots.ravel(), least.repeat(3))
        while not np.array_equal(further := root[root], root):
            root = further


def _pack(flat: np.ndarray, charts: np.ndarray, size: int, name: str) -> np.ndarray:
    labels, charts = np.unique(charts, return_inverse=True)
    low, high = np.full((2, len(labels)), np.inf), np.full((2, len(labels)), -np.inf)
    for axis in range(2):
        np.minimum.at(low[axis], charts, flat[..., axis].min(axis=1))
        np.maximum.at(high[axis], charts, flat[..., axis].max(axis=1))
    order = np.argsort(low[1] - high[1], kind="stable")
    extents = (high - low)[:, order]

    scale, too_large, places = 0.0, size / extents.max(), None
    for _ in range(20):
        middle = (scale + too_large) / 2
        if (found := _shelve(np.ceil(extents * middle) + _GUTTER, size)) is None:
            too_large = middle
        else:
            scale, places = middle, found
    if places is None:
        raise BrdfError(f'"{name}" has {len(labels)} pieces, too many to lay out at size {size}')
    origins = places[:, np.argsort(order)] + _GUTTER // 2 - low * scale
    return flat * scale + origins.T[charts, None]


def _shelve(boxes: np.ndarray, size: int) -> np.ndarray | None:
    """The top left corners of (2, N) boxes that are sorted by height, if they fit."""
    widths, heights = boxes
    ends = np.cumsum(widths)
    places = np.array([ends - widths, 0 * ends])
    start, top = 0, 0
    while start < len(ends):
        left = places[0, start]
        stop = int(np.searchsorted(ends, left + size, "right"))
        if stop == start or top + heights[start] > size:
            return None
        places[:, start:stop] += [[-left], [top]]
        start, top = stop, top + heights[start]
    return places


def write_mesh(path: Path, name: str, positions: np.ndarray, uvs: np.ndarray) -> None:
    """A GLB of (T, 3, 3) corners in Blender's world and their (T, 3, 2) UVs."""
    columns = {
        "POSITION": (positions.reshape(-1, 3) @ Y_UP_TO_Z_UP[:3, :3]).astype("<f4"),
        "TEXCOORD_0": uvs.reshape(-1, 2).astype("<f4"),
    }
    attributes = pygltflib.Attributes(POSITION=0, TEXCOORD_0=1)
    file = pygltflib.GLTF2(
        scene=0,
        scenes=[pygltflib.Scene(nodes=[0])],
        nodes=[pygltflib.Node(name=name, mesh=0)],
        meshes=[pygltflib.Mesh(primitives=[pygltflib.Primitive(attributes=attributes)])],
    )
    data = b""
    for index, values in enumerate(columns.values()):
        view = pygltflib.BufferView(buffer=0, byteOffset=len(data), byteLength=values.nbytes)
        view.target = pygltflib.ARRAY_BUFFER
        file.bufferViews.append(view)
        file.accessors.append(
            pygltflib.Accessor(
                bufferView=index,
                componentType=pygltflib.FLOAT,
                count=len(values),
                type=f"VEC{values.shape[1]}",
                min=values.min(axis=0).tolist(),
                max=values.max(axis=0).tolist(),
            )
        )
        data += values.tobytes()
    file.buffers.append(pygltflib.Buffer(byteLength=len(data)))
    file.set_binary_blob(data)
    file.save_binary(str(path))
