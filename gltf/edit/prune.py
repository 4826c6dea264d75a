"""Drops what the edits have left unused, and keeps the lists of extensions right."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..codecs import draco
from ..extensions import IMAGE_SOURCES, INSTANCING, KNOWN, LIGHT_MAP
from .editor import Editor, Json, copied, extension, primitives, put
from .materials import texture_infos
from .textures import IMAGE_EXTENSIONS, TRANSFORM

Slot = tuple[Json, str]
"""An object, and its key that may hold an index."""

_UNDERSTOOD = KNOWN - {"EXT_lights_ies", "EXT_lights_image_based"}
"""The extensions whose indices are all followed here."""


def prune(editor: Editor, *collections: str) -> None:
    """Prunes each collection, which may be done once, and after all that refer to it.

    What is not understood may refer to an entry by its index. So an entry stays in its place if
    nothing known ever used it, or if its index occurs in an unknown extension. Extras are searched
    only for textures and their parts: every small number would keep a replaced mesh or buffer.
    """
    root, before = editor.json, editor.source.json
    unknown = [body for name, body in _extensions(root) if name not in _UNDERSTOOD]
    in_extensions, in_extras = set(_whole_numbers(unknown)), set(_whole_numbers([*_extras(root)]))
    for collection in collections:
        references = list(_REFERENCES[collection](root))
        old = set(range(len(before.get(collection, ()))))
        pinned = (old - _used(_REFERENCES[collection](before))) | (old & in_extensions)
        if collection in ("textures", "samplers", "images"):
            pinned |= old & in_extras
        if collection == "textures":  # A gap among these costs next to nothing.
            pinned |= old & _used(references)
        _compact(root, collection, references, pinned)


def _compact(root: Json, collection: str, references: list[Slot], pinned: set[int]) -> None:
    """The last entries move into the gaps, so that those which were added are the first to move."""
    entries, kept = root.get(collection, []), _used(references) | pinned
    count = max(len(kept), max(pinned, default=-1) + 1)
    gaps = [index for index in range(count) if index not in kept]
    places = dict(zip(sorted(index for index in kept if index >= count), gaps, strict=False))
    for owner, key in references:
        if owner.get(key) in places:
            owner[key] = places[owner[key]]
    compacted = entries[:count]
    for index, place in places.items():
        compacted[place] = entries[index]
    if collection == "textures":  # An unused one would keep its image in the file.
        for place in gaps[len(places) :]:
            compacted[place] = copied(entries[max(pinned)])
    put(root, collection, compacted, [])


def _used(references: Iterable[Slot]) -> set[int]:
    return {owner[key] for owner, key in references if key in owner}


def _to_textures(root: Json) -> Iterator[Slot]:
    for material in root.get("materials", ()):
        yield from ((info, "index") for info in texture_infos(material))
        yield extension(material, LIGHT_MAP), "index"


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
        attributes = extension(node, INSTANCING).get("attributes", {})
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
    bare = [texture for texture in root.get("textures", ()) if "source" not in texture]
    needed |= {name for name in IMAGE_EXTENSIONS.values() if any(extension(t, name) for t in bare)}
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


def _extras(value: Any) -> Iterator[Any]:
    if isinstance(value, dict) and "extras" in value:
        yield value["extras"]
    for member in value.values() if isinstance(value, dict) else value:
        if isinstance(member, dict | list):
            yield from _extras(member)


def _whole_numbers(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _whole_numbers(member)
