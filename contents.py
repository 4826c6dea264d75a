"""All that a data-block holds, which is the only evidence on which one may be deleted.

Blender's own list of properties is walked, so that one which nobody thought of counts too. What is
left out is named below, and none of it is anyone's work.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any

import bpy

Key = tuple[str | int, ...]
"""The way from a data-block to a value, such as ("node_tree", "nodes", "Math", "label")."""

Contents = dict[Key, Hashable]
Reference = Callable[[Any], Hashable]
"""Says what stands for another data-block."""

CONTENTS = "gltf_brdf_contents"
"""The custom property in which `record` keeps a data-block's digest."""

_LEFT_OUT = {
    # Selection, and what Blender keeps for drawing.
    *("select", "is_selected", "active_index", "paint_active_slot", "paint_clone_slot"),
    *("NodeTreeInterface.active", "ImageUser.frame_current", "preview", "tag", "use_extra_user"),
    # What follows from other values, or leads back to them.
    *("rna_type", "original", "internal_links", "Node.location", "is_runtime_data"),
    *("texture_paint_images", "texture_paint_slots", "library_weak_reference"),
    # An image's file decides these. Its packed bytes, and whether it is painted on, are included.
    *("Image.pixels", "Image.resolution", "Image.file_format", "Image.filepath_raw"),
    *("Image.packed_file", "ImagePackedFile.filepath"),
}
_READ_ONLY_FACTS = ("data", "data_type", "domain", "identifier", "is_dirty", "type")
_OF_THE_FILE = ("name", "library", "use_fake_user", "asset_data")
"""These say how the file keeps a data-block. See `is_kept`."""

_PLACE = ("location_absolute", "width", "height")
_POINTS_ELSEWHERE = ("Node", "NodeSocket", "NodeTreeInterfaceItem")


def by_name(block: Any) -> Hashable:
    return block.name_full


def contents(block: Any, reference: Reference = by_name, without: tuple[str, ...] = ()) -> Contents:
    """Every value, with those of other add-ons. `without` names properties of the block itself."""
    found = dict(_struct(block, (), cache(reference), (*_OF_THE_FILE, *without), ()))
    if getattr(block, "filepath", ""):  # Saving elsewhere changes how it is spelled.
        from .blendfile import full_path  # numpy is not loaded until it is needed

        found["filepath",] = full_path(block)
    return found


def digest(found: Contents) -> str:
    return hashlib.sha256("\n".join(sorted(map(repr, found.items()))).encode()).hexdigest()[:16]


def differences(own: Contents, *others: Contents) -> list[Key]:
    """The keys whose value none of the `others` has."""
    return [key for key, value in own.items() if all(o.get(key, ...) != value for o in others)]


def record(block: Any, reference: Reference = by_name) -> None:
    block[CONTENTS] = f"{_blender()} {digest(contents(block, reference))}"


def is_as_recorded(block: Any) -> bool | None:
    """None if there is no record, or only one by a Blender that has other properties."""
    recorded = recorded_digest(block)
    return recorded == digest(contents(block)) if recorded else None


def recorded_digest(block: Any) -> str | None:
    blender, _, recorded = str(block.get(CONTENTS, "")).partition(" ")
    return recorded if blender == _blender() else None


def _blender() -> str:
    return "{}.{}".format(*bpy.app.version)


def is_kept(block: Any) -> bool:
    """Whether the user has asked for it to stay in the file."""
    return bool(block.use_fake_user or block.asset_data)


def system_properties(struct: Any) -> Any:
    """Where Blender 5 keeps add-ons' settings, and a copy of an older file's custom properties."""
    read = getattr(struct, "bl_system_properties_get", None)
    return (read and read()) or {}


def _struct(
    struct: Any, key: Key, reference: Reference, without: tuple[str, ...], owners: tuple[Any, ...]
) -> Iterator[tuple[Key, Hashable]]:
    owners = (*owners, struct)
    for name, value in _stored(struct):
        yield from _custom(value, (*key, f"[{name}]"), reference)
    if getattr(struct, "bl_idname", "") == "NodeFrame" and struct.shrink:
        without = _PLACE  # Drawing fits it around its nodes.
    for name, kind in _properties(struct.__class__):
        if name in without:
            continue
        value, place = getattr(struct, name), (*key, name)
        if kind == "COLLECTION":
            yield place, len(value)
            for index, item in enumerate(value):
                label = item.name if isinstance(item, bpy.types.Node) else index
                yield from _target(item, (*place, label), reference, owners)
        elif kind == "ELSEWHERE":
            yield place, value and getattr(value, "identifier", value.name)
        elif kind == "POINTER":
            yield from _target(value, place, reference, owners)
        else:
            yield place, _plain(value)


def _target(
    struct: Any, key: Key, reference: Reference, owners: tuple[Any, ...]
) -> Iterator[tuple[Key, Hashable]]:
    if struct is None or struct in owners:
        yield key, None
    elif isinstance(struct, bpy.types.ID) and not struct.is_embedded_data:
        yield key, reference(struct)
    else:
        yield from _struct(struct, key, reference, (), owners)


def _stored(struct: Any) -> list[tuple[str, Any]]:
    """Custom properties and add-ons' settings, even those of add-ons that are turned off."""
    try:
        stored = list(struct.items())
    except TypeError:  # Most types cannot have any.
        stored = []
    stored += system_properties(struct).items()
    if isinstance(struct, bpy.types.ShaderNodeTexImage):  # The exporter of 4.5 leaves this behind.
        stored = [item for item in stored if item != ("used", True)]
    return [(name, value) for name, value in stored if not _is_mark(name)]


def _is_mark(name: str) -> bool:
    """Of this add-on's custom properties, only the findings to ignore are the user's."""
    return name.startswith("gltf_brdf") and name != "gltf_brdf_ignore"


def _custom(value: Any, key: Key, reference: Reference) -> Iterator[tuple[Key, Hashable]]:
    """An empty group yields nothing: merely reading an add-on's settings makes one."""
    if isinstance(value, bpy.types.ID):
        yield key, reference(value)
    elif hasattr(value, "items") or isinstance(value, list):
        for name, member in enumerate(value) if isinstance(value, list) else value.items():
            yield from _custom(member, (*key, name), reference)
            if isinstance(value, list):
                yield (*key, name), None
    elif value is not None:
        yield key, _plain(value)


def _plain(value: Any) -> Hashable:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, set):
        return tuple(sorted(value))
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return tuple(map(_plain, value.to_list() if hasattr(value, "to_list") else value))


@cache
def _properties(struct: Any) -> list[tuple[str, str]]:
    return [(p.identifier, _kind(p)) for p in struct.bl_rna.properties if _matters(struct, p)]


def _matters(struct: Any, prop: Any) -> bool:
    name = prop.identifier
    if name == "use_nodes":  # Blender 5 ignores it, and warns whoever reads it.
        return bpy.app.version < (5, 0)
    names = {name, *(f"{base.__name__}.{name}" for base in struct.__mro__)}
    if prop.is_runtime or names & _LEFT_OUT or name.startswith(("bl_", "select_")):
        return name == "bl_idname"
    is_holder = prop.type in ("POINTER", "COLLECTION")
    return is_holder or not prop.is_readonly or name in _READ_ONLY_FACTS


def _kind(prop: Any) -> str:
    """A pointer to a node or a socket only names it, since its tree holds it."""
    kind = prop.fixed_type if prop.type == "POINTER" else None
    while kind and kind.identifier not in _POINTS_ELSEWHERE:
        kind = kind.base
    return "ELSEWHERE" if kind else prop.type
