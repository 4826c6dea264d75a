"""The paths by which KHR_animation_pointer drives a material's fields."""

import re
from collections.abc import Iterator
from typing import Any

from .properties import PROPERTIES, Property

POINTER = "KHR_animation_pointer"

_MATERIAL_PATH = re.compile(r"/materials/(\d+)/(.+)")
_WITHOUT_A_ROW = {
    "alphaCutoff": "alpha",
    "dispersion": "thickness",
    "iridescenceThicknessMinimum": "iridescence_thickness",
}
"""Values that only work through another field."""


def material_target(channel: dict[str, Any]) -> tuple[int, str] | None:
    """The material that a channel animates, and the path to the value within it."""
    pointer: Any = channel
    for key in ("target", "extensions", POINTER, "pointer"):
        pointer = pointer.get(key) if isinstance(pointer, dict) else None
    match = _MATERIAL_PATH.fullmatch(str(pointer))
    return (int(match[1]), match[2]) if match else None


def driven_fields(root: dict[str, Any]) -> dict[int, set[str]]:
    """By material: the fields whose factor, or whose texture's placing or strength, is animated."""
    found: dict[int, set[str]] = {}
    for animation in root.get("animations", ()):
        for index, path in filter(None, map(material_target, animation["channels"])):
            found.setdefault(index, set()).update(fields_at(path))
    return found


def factor_path(row: Property) -> str:
    """Within a material. For a normal map it is that of its scale."""
    strength = f"{row.texture}/{'scale' if row.is_normal else 'strength'}"
    return _owner_path(row) + (row.factor or strength)


def transform_path(row: Property) -> str:
    """What comes before "offset", "rotation" and "scale"."""
    return f"{_owner_path(row)}{row.texture}/extensions/KHR_texture_transform/"


def _owner_path(row: Property) -> str:
    return row.owner and f"{'extensions/' * row.owner.startswith('KHR_')}{row.owner}/"


def fields_at(path: str) -> Iterator[str]:
    keys = path.split("/")
    yield from (row.field for row in PROPERTIES.values() if {row.factor, row.texture} & {*keys})
    yield from (_WITHOUT_A_ROW[key] for key in keys if key in _WITHOUT_A_ROW)
