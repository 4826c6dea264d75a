"""Compresses an edited primitive with Draco again."""

from collections.abc import Mapping

import numpy as np

from ..codecs.draco import EXTENSION
from ..codecs.library import library
from .editor import Editor, Json, describe, extension, smallest_indices
from .vertices import Columns

_NORMAL_BITS = 12
"""Two more than Blender's default, so that a second rounding adds next to nothing."""
_UV_BITS = 16
_FIRST_GENERIC_ID = 8
"""Above the ids that the encoder gives to positions, normals and UVs."""


def grid_bits(positions: np.ndarray) -> int:
    """The quantisation that decoded positions went through. Using it again moves none of them."""
    offsets = positions.astype(np.float64) - positions.min(axis=0)
    extent = max(offsets.max(), 1e-30)
    rounding = 4 * np.spacing(np.abs(positions).max()) / extent
    for bits in range(14, 24):
        steps = (1 << bits) - 1
        places = offsets / extent
        if np.abs(places - (places * steps).round() / steps).max() <= rounding:
            return bits
    return 16  # the grid was coarser than Blender's default, so this one is four times as fine


def store(
    editor: Editor,
    primitive: Json,
    columns: Columns,
    likes: Mapping[str, Json],
    indices: np.ndarray,
    position_bits: int,
) -> None:
    dracopy = library("DracoPy", "Draco geometry")
    uvs = next((n for n, v in columns.items() if "TEXCOORD" in n and v.dtype.kind == "f"), "")
    kinds = {
        "POSITION": dracopy.AttributeType.POSITION,
        "NORMAL": dracopy.AttributeType.NORMAL,
        uvs: dracopy.AttributeType.TEX_COORD,
    }
    ids = {name: n for n, name in enumerate(columns, _FIRST_GENERIC_ID) if name not in kinds}
    data = dracopy.encode(
        columns["POSITION"],
        indices.reshape(-1, 3),
        quantization_bits=position_bits,
        compression_level=6,
        preserve_order="targets" in primitive,  # morph targets lie outside, in the same order
        normals=columns["NORMAL"].astype(np.float64) if "NORMAL" in columns else None,
        normal_quantization_bits=_NORMAL_BITS,
        tex_coord=columns[uvs].astype(np.float64) if uvs else None,
        tex_coord_quantization_bits=_UV_BITS,
        generic_attributes={n: np.ascontiguousarray(columns[name]) for name, n in ids.items()},
    )

    mesh = dracopy.decode(data)  # only this tells how many vertices and faces are left
    for name in kinds.keys() & columns.keys():
        ids[name] = mesh.get_attribute_by_type(kinds[name])["unique_id"]
    primitive["attributes"] = {}
    for name, values in columns.items():
        decoded = mesh.get_attribute_by_unique_id(ids[name])["data"].astype(values.dtype)
        primitive["attributes"][name] = editor.add("accessors", describe(decoded, likes[name]))
    faces = smallest_indices(mesh.faces).reshape(-1, 1)
    primitive["indices"] = editor.add("accessors", describe(faces))
    extension(primitive, EXTENSION).update(bufferView=editor.add_view(data), attributes=ids)
