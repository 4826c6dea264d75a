"""All that Blender lets one set on a struct, as nested tuples. Other data-blocks are only named."""

import marshal
from collections import Counter
from functools import cache
from typing import Any

import bpy

edits: Counter[int] = Counter()
"""How often Blender has reported a change to each data-block, by `reference`."""

_MAX_DEPTH = 8
_DTYPES = {"BOOLEAN": "?", "ENUM": "i", "FLOAT": "f", "INT": "i"}
_READ_ONLY_FACTS = ("data_type", "domain", "is_bound", "matrix_local", "type")
_BESIDE_THE_POINT = {
    # What the interface remembers.
    *("active_material", "active_material_index", "active_index", "asset_data", "is_active"),
    *("hide", "hide_select", "preview", "preview_render_type", "show_expanded", "tag"),
    *("paint_active_slot", "paint_clone_slot", "texture_paint_images", "texture_paint_slots"),
    *("use_extra_user", "use_fake_user", "motion_path", "animation_visualization", "display"),
    # What follows from other settings, or leads back to them.
    *("children", "collections", "collections_all", "color_srgb", "dimensions", "groups"),
    *("matrix_basis", "original", "override_library", "rna_type"),
    "use_nodes",  # Blender 5 warns whoever reads it.
    # Too large to read. Their owners are never taken for unchanged.
    "particle_systems",
}


def digest(*facts: Any) -> int:
    """Python's own hash of numbers takes -1 for -2, and one NaN for unlike another."""
    return hash(marshal.dumps(facts, 2))


def reference(block: Any) -> int:
    """What stands for a data-block. It outlasts renaming and undo."""
    return block.session_uid


def settings(struct: Any, without: tuple[str, ...] = (), depth: int = 0) -> tuple[Any, ...]:
    facts: list[Any] = [custom_properties(struct)]
    for name, kind in _properties(struct.__class__):
        if name in without:
            continue
        value = getattr(struct, name)
        if kind == "COLLECTION":
            value = elements(value, depth + 1)
        elif kind == "POINTER":
            value = _target(value, depth + 1)
        elif kind == "ARRAY":
            value = value[:]
        elif kind == "MATRIX":
            value = [row[:] for row in value]
        elif kind == "FLAGS":
            value = sorted(value)
        facts.append(value)
    return tuple(facts)


def elements(collection: Any, depth: int = 0) -> Any:
    if not len(collection) or depth > _MAX_DEPTH:
        return ()
    first = collection[0]
    if first is None or isinstance(first, bpy.types.ID):
        return [block and reference(block) for block in collection]
    if columns := _columns(first.__class__):
        return [column(collection, *one) for one in columns]
    return [settings(item, depth=depth) for item in collection]


def column(collection: Any, name: str, width: int, dtype: str) -> int:
    """A hash of one property of every element."""
    import numpy as np

    array = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, array)
    return hash(array.tobytes())


def custom_properties(struct: Any) -> list[tuple[str, Any]]:
    """The user's and the add-ons', as stored. Merely reading them by name would add to the data."""
    try:
        stored = list(struct.items())
    except TypeError:  # Most types cannot have any.
        stored = []
    if hasattr(struct, "bl_system_properties_get"):  # Since Blender 5.0, they are kept apart.
        stored += (struct.bl_system_properties_get() or {}).items()
    return _filled(stored)


def _filled(items: Any) -> list[tuple[str, Any]]:
    return [(name, value) for name, item in items if (value := _custom(item)) != []]


def _custom(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return reference(value)
    if hasattr(value, "items"):
        return _filled(value.items())
    if hasattr(value, "to_list"):
        return value.to_list()
    return [_custom(item) for item in value] if isinstance(value, list) else value


def _target(struct: Any, depth: int) -> Any:
    if struct is None or depth > _MAX_DEPTH:
        return None
    if isinstance(struct, bpy.types.ID):
        return reference(struct)
    if hasattr(struct, "name"):
        return struct.name  # A bone, a layer or the like, which some collection holds.
    return settings(struct, depth=depth)


@cache
def _properties(kind: Any) -> tuple[tuple[str, str], ...]:
    """Cached by class, since a `bl_rna` equals any that Blender later makes at the same address."""
    return tuple((p.identifier, _kind(p)) for p in kind.bl_rna.properties if _matters(p))


@cache
def _columns(kind: Any) -> list[tuple[str, int, str]] | None:
    """For a type that is only numbers, as points and keyframes are: how to read many at once."""
    found = [p for p in kind.bl_rna.properties if _matters(p)]
    if any(p.type not in _DTYPES or _kind(p) == "FLAGS" for p in found):
        return None
    return [(p.identifier, getattr(p, "array_length", 0) or 1, _DTYPES[p.type]) for p in found]


def _matters(prop: Any) -> bool:
    name = prop.identifier
    if prop.is_runtime or name in _BESIDE_THE_POINT or name.startswith(("select", "open_")):
        return False
    return (
        prop.type in ("POINTER", "COLLECTION") or not prop.is_readonly or name in _READ_ONLY_FACTS
    )


def _kind(prop: Any) -> str:
    if getattr(prop, "is_array", False):
        return "MATRIX" if prop.array_dimensions[1] else "ARRAY"
    return "FLAGS" if prop.is_enum_flag else prop.type
