"""Changes each writable property of a data-block in turn, as Blender's own list names them."""

import bpy
import numpy as np

NOT_WORK = {
    *("select", "is_selected", "tag", "use_extra_user", "is_runtime_data", "preview"),
    *("active_index", "paint_active_slot", "paint_clone_slot", "frame_current"),
    *("internal_links", "is_valid", "parent"),
}
"""Selection, bookkeeping that Blender changes by itself, and ways back to an owner."""


def edits(block, without=()):
    """Yields the name of each property while it is changed. Of each type one struct is tried."""
    for struct in _structs(block, set(), {*NOT_WORK, *without}):
        for prop in struct.bl_rna.properties:
            name = prop.identifier
            if prop.is_readonly or name in (*NOT_WORK, *without) or name.startswith("bl_"):
                continue
            if prop.type in ("POINTER", "COLLECTION") or prop.is_runtime:
                continue
            old = _read(struct, name)
            if any(_changes(struct, name, old, new) for new in _others(prop, old)):
                yield f"{type(struct).__name__}.{name}"
                setattr(struct, name, old)
    block["note"] = "mine"
    yield "a custom property"
    del block["note"]


def _structs(struct, seen, without):
    if type(struct) in seen:
        return
    seen.add(type(struct))
    yield struct
    for prop in struct.bl_rna.properties:
        if prop.type in ("POINTER", "COLLECTION") and prop.identifier not in {"rna_type", *without}:
            value = getattr(struct, prop.identifier)
            for part in list(value) if prop.type == "COLLECTION" else [value]:
                is_other_block = isinstance(part, bpy.types.ID) and not part.is_embedded_data
                if part is not None and not (is_other_block or prop.is_runtime):
                    yield from _structs(part, seen, without)


def _read(struct, name):
    value = getattr(struct, name)
    is_plain = isinstance(value, bool | int | float | str | set)
    return value if is_plain else np.array(value).tolist()


def _others(prop, old):
    if prop.type == "ENUM":
        names = prop.enum_items.keys()
        return [old ^ {name} for name in names] if prop.is_enum_flag else names
    if prop.type == "STRING":
        return [old + "x"]
    if prop.type == "BOOLEAN":
        return [np.logical_not(old).tolist()]
    step = 1 if prop.type == "INT" else 0.25
    return [(np.array(old) + sign * step).tolist() for sign in (1, -1)]


def _changes(struct, name, old, new):
    """Blender refuses or ignores some values."""
    try:
        setattr(struct, name, new)
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return False
    return _read(struct, name) != old
