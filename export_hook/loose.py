"""Gives loose edges and points the UV sets that their material reads.

The exporter puts a mesh's first material on them, but no UVs, which is invalid if it has a texture.
"""

from collections.abc import Iterator
from typing import Any

from io_scene_gltf2.io.com.constants import BufferViewTarget, ComponentType, DataType
from io_scene_gltf2.io.com.gltf2_io import Accessor, Material, MaterialPBRMetallicRoughness
from io_scene_gltf2.io.com.gltf2_io_extensions import Extension
from io_scene_gltf2.io.exp.binary_data import BinaryData

_POINTS, _LINES = 0, 1


class LooseGeometry:
    def gather_mesh_hook(self, mesh: Any, *_: Any) -> None:
        for primitive in (one for one in mesh.primitives if one.mode in (_POINTS, _LINES)):
            last = max(_uv_sets([primitive.material, primitive.extensions]), default=-1)
            for name in (f"TEXCOORD_{number}" for number in range(last + 1)):
                if name not in primitive.attributes:
                    primitive.attributes[name] = _zeros(primitive.attributes["POSITION"].count)


def _uv_sets(value: Any) -> Iterator[int]:
    """Those of each texture in the exporter's materials, also within extensions and variants."""
    if hasattr(value, "tex_coord"):
        yield value.tex_coord or 0
    elif isinstance(value, Material | MaterialPBRMetallicRoughness | Extension):
        yield from _uv_sets(vars(value))
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _uv_sets(member)


def _zeros(count: int) -> Any:
    return Accessor(
        buffer_view=BinaryData(bytes(8 * count), BufferViewTarget.ARRAY_BUFFER),
        component_type=ComponentType.Float,
        count=count,
        type=DataType.Vec2,
        **dict.fromkeys(("byte_offset", "extensions", "extras", "max", "min", "name")),
        **dict.fromkeys(("normalized", "sparse")),
    )
