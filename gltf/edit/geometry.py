"""Gives a primitive new attributes, and splits its vertices where those need it."""

from collections.abc import Collection, Mapping

import numpy as np
import pygltflib

from .. import accessors
from ..stored import StoredPrimitive, draco_geometry
from . import draco
from .editor import Editor, Json, copied
from .vertices import Blend, Columns, divided_corners, welded, whole_corners

_STEPS_PER_EDGE = 128
"""With fewer steps of a 16-bit UV along an edge, rounding would turn its tangent visibly."""


def with_attributes(
    editor: Editor,
    address: tuple[int, int],
    corners: Mapping[str, np.ndarray],
    removed: Collection[str] = (),
    division: tuple[np.ndarray, np.ndarray] | None = None,
) -> Json:
    """A copy of one of the source's primitives, with (components, T, 3) values at its corners.

    `division` puts smaller triangles in the place of its own: the triangle in which each lies,
    and the (3, T, 3) barycentric weights of its corners there.
    """
    source, (mesh, number) = editor.source, address
    primitive = copied(source.json["meshes"][mesh]["primitives"][number])
    stored = source.get("meshes", mesh, pygltflib.Mesh).primitives[number]
    triangles = StoredPrimitive(source, stored, address).triangles
    if not len(triangles):
        return primitive
    packed = draco_geometry(source, stored.extensions, source.where("meshes", mesh))
    vertex_count = editor.all("accessors")[primitive["attributes"]["POSITION"]]["count"]
    for holder in (primitive["attributes"], *primitive.get("targets", ())):
        for name in (*removed, *corners):
            holder.pop(name, None)

    if division is None:
        blend = whole_corners(triangles)
    else:
        blend = divided_corners(triangles[division[0]], division[1])
    new = {name: _compact(name, values) for name, values in corners.items()}
    new |= _gap_fillers({*primitive["attributes"], *new}, len(blend.sources))
    first, indices = welded(blend, new)
    blend = Blend(blend.sources[first], blend.weights[first])
    new = {name: values[first] for name, values in new.items()}

    is_split = division is not None or len(first) > len(np.unique(triangles))
    if is_split or packed:
        _rebuild(editor, primitive, packed[1] if packed else {}, blend, new, indices)
    else:
        for name, values in new.items():
            spread = values[:1].repeat(vertex_count, axis=0)  # unused vertices must be valid too
            spread[blend.sources[:, 0]] = values
            primitive["attributes"][name] = editor.add_attribute(spread, _storage(values))
    return primitive


def _rebuild(
    editor: Editor,
    primitive: Json,
    packed: Columns,
    blend: Blend,
    new: Columns,
    indices: np.ndarray,
) -> None:
    """`packed` is what Draco holds of the old attributes, if they are compressed."""
    source, entries = editor.source, editor.all("accessors")
    likes = {name: entries[index] for name, index in primitive["attributes"].items()}
    old = {
        name: accessors.elements(source, index, decoded=packed.get(name))
        for name, index in primitive["attributes"].items()
    }
    normalized = {name: like.get("normalized", False) for name, like in likes.items()}
    columns = blend.attributes(old, normalized) | new
    likes |= {name: _storage(values) for name, values in new.items()}

    for target in primitive.get("targets", ()):
        for name, index in target.items():
            offsets = blend.of(accessors.elements(source, index), normalized=True)
            target[name] = editor.add_attribute(offsets, entries[index])
    primitive.pop("mode", None)
    if packed:
        draco.store(editor, primitive, columns, likes, indices, draco.grid_bits(old["POSITION"]))
    else:
        primitive["indices"] = editor.add_indices(indices)
        primitive["attributes"] = {
            name: editor.add_attribute(values, likes[name]) for name, values in columns.items()
        }


def _compact(name: str, corners: np.ndarray) -> np.ndarray:
    """(corners, components), in the smallest type that is exact enough."""
    values = corners.reshape(len(corners), -1).T.astype(np.float32)
    if name.startswith("COLOR_"):
        values = values.clip(0, 1)
        fits_bytes = np.abs(values * 255 - (values * 255).round()).max() < 1e-3
        return _normalized(values, np.uint8 if fits_bytes else np.uint16)
    if name.startswith("TEXCOORD_") and values.min() >= 0 and values.max() <= 1:
        edges = np.hypot(*(corners - np.roll(corners, 1, axis=2)))
        if not edges.any() or np.quantile(edges[edges > 0], 0.01) * 0xFFFF > _STEPS_PER_EDGE:
            return _normalized(values, np.uint16)
    return values


def _normalized(values: np.ndarray, dtype: type[np.unsignedinteger]) -> np.ndarray:
    return (values * np.iinfo(dtype).max).round().astype(dtype)


def _storage(values: np.ndarray) -> Json:
    return {} if values.dtype.kind == "f" else {"normalized": True}


def _gap_fillers(names: set[str], count: int) -> Columns:
    """Sets are numbered from 0 with no gap. These read as a set that is absent would."""
    fillers = {}
    for kind, neutral in (("TEXCOORD", (0, 0)), ("COLOR", (255, 255, 255, 255))):
        numbers = {int(name.partition("_")[2]) for name in names if name.startswith(f"{kind}_")}
        for number in sorted(set(range(max(numbers, default=0))) - numbers):
            fillers[f"{kind}_{number}"] = np.full((count, len(neutral)), neutral, np.uint8)
    return fillers
