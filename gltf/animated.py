"""Which of a material's fields KHR_animation_pointer drives."""

import re
from collections.abc import Iterator
from typing import Any

from .properties import PROPERTIES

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
    pointer = channel["target"].get("extensions", {}).get(POINTER, {}).get("pointer", "")
    match = _MATERIAL_PATH.fullmatch(pointer)
    return (int(match[1]), match[2]) if match else None


def driven_fields(root: dict[str, Any]) -> dict[int, set[str]]:
    """By material: the fields whose factor, or whose texture's placing or strength, is animated."""
    found: dict[int, set[str]] = {}
    for animation in root.get("animations", ()):
        for index, path in filter(None, map(material_target, animation["channels"])):
            found.setdefault(index, set()).update(_fields_at(path.split("/")))
    return found


def _fields_at(keys: list[str]) -> Iterator[str]:
    yield from (row.field for row in PROPERTIES.values() if {row.factor, row.texture} & {*keys})
    yield from (_WITHOUT_A_ROW[key] for key in keys if key in _WITHOUT_A_ROW)
