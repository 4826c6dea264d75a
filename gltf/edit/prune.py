"""Drops what the edits have left unused, and keeps the lists of extensions right."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..codecs import draco
from ..extensions import IMAGE_SOURCES, KNOWN
from .editor import Editor, Json, extension, primitives, put
from .materials import texture_infos
from .textures import TRANSFORM, WEBP

Slot = tuple[Json, str]
"""An object, and its key that may hold an index."""

_INSTANCING = "EXT_mesh_gpu_instancing"
_UNDERSTOOD = KNOWN - {"EXT_lights_ies", "EXT_lights_image_based"}
"""The extensions whose indices are all followed here."""


def prune(editor: Editor, *collections: str) -> None:
    """Prunes each collection, which may be done once, and after all that refer to it.

    Any whole number in an unknown extension may be an index, so that entry keeps its place.
    """
    root, before = editor.json, editor.source.json
    pinned = {
        number
        for name, body in _extensions(root)
        if name not in _UNDERSTOOD
        for number in _whole_numbers(body)
    }
    for collection in collections:
        references = _REFERENCES[collection]
        old = set(range(len(before.get(collection, ()))))
        never_used = old - _used(references(before))
        _compact(root, collection, list(references(root)), never_used, pinned & old)


def _compact(
    root: Json, collection: str, references: list[Slot], spared: set[int], pinned: set[int]
) -> None:
    entries = root.get(collection, [])
    kept = _used(references) | spared | pinned
    unused = [index for index in range(len(entries)) if index not in kept]
    padding = unused[: max(max(pinned, default=-1) + 1 - len(kept), 0)]
    movable = iter(sorted(kept.union(padding) - pinned))
    order = [n if n in pinned else next(movable) for n in range(len(kept) + len(padding))]
    places = {index: place for place, index in enumerate(order)}
    for owner, key in references:
        if key in owner:
            owner[key] = places[owner[key]]
    put(root, collection, [entries[index] for index in order], [])


def _used(references: Iterable[Slot]) -> set[int]:
    return {owner[key] for owner, key in references if key in owner}


def _to_textures(root: Json) -> Iterator[Slot]:
    for material in root.get("materials", ()):
        yield from ((info, "index") for info in texture_infos(material))


def _to_samplers(root: Json) -> Iterator[Slot]:
    return ((texture, "sampler") for texture in root.get("textures", ()))


def _to_images(root: Json) -> Iterator[Slot]:
    for texture in root.get("textures", ()):
        yield texture, "source"
        yield from ((extension(texture, name), "source") for name in IMAGE_SOURCES)


def _to_accessors(root: Json) -> Iterator[Slot]:
    for primitive in primitives(root):
        yield primitive, "indices"
        for attributes in (primitive["attributes"], *primitive.get("targets", ())):
            yield from ((attributes, name) for name in attributes)
    for node in root.get("nodes", ()):
        attributes = extension(node, _INSTANCING).get("attributes", {})
        yield from ((attributes, name) for name in attributes)
    yield from ((skin, "inverseBindMatrices") for skin in root.get("skins", ()))
    for animation in root.get("animations", ()):
        for sampler in animation["samplers"]:
            yield from ((sampler, "input"), (sampler, "output"))


def _to_views(root: Json) -> Iterator[Slot]:
    for accessor in root.get("accessors", ()):
        sparse = accessor.get("sparse", {})
        for owner in (accessor, sparse.get("indices", {}), sparse.get("values", {})):
            yield owner, "bufferView"
    yield from ((image, "bufferView") for image in root.get("images", ()))
    yield from ((extension(part, draco.EXTENSION), "bufferView") for part in primitives(root))


_REFERENCES: dict[str, Callable[[Json], Iterator[Slot]]] = {
    "textures": _to_textures,
    "samplers": _to_samplers,
    "images": _to_images,
    "accessors": _to_accessors,
    "bufferViews": _to_views,
}


def declare_extensions(editor: Editor) -> None:
    """A name that never stood on an object, such as KHR_mesh_quantization, stays declared."""
    root, before = editor.json, editor.source.json
    present, earlier = ({name for name, _ in _extensions(json)} for json in (root, before))
    gone, added = earlier - present, present - earlier
    needed = added & {TRANSFORM}
    if any(extension(t, WEBP) and "source" not in t for t in root.get("textures", ())):
        needed.add(WEBP)
    for key, more in (("extensionsUsed", added), ("extensionsRequired", needed)):
        names = dict.fromkeys([*root.get(key, ()), *sorted(more)])
        put(root, key, [name for name in names if name not in gone], [])


def _extensions(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.get("extensions", {}).items()
        value = [member for key, member in value.items() if key != "extras"]
    if isinstance(value, list):
        for member in value:
            if isinstance(member, dict | list):
                yield from _extensions(member)


def _whole_numbers(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _whole_numbers(member)
