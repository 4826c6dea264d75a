"""The fingerprint of an exported file, which other add-ons may have had a hand in."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from .rna import digest

if TYPE_CHECKING:
    from ...gltf.document import Document

_POINTERS = {
    "bufferView": "bufferViews",
    "index": "textures",
    "indices": "accessors",
    "sampler": "samplers",
    "source": "images",
}
_UNSEEN = ("extras", "material")

_MOST_KNOWN = 64
_known: dict[int, dict[str, int]] = {}


@dataclass(frozen=True)
class ExportFingerprint:
    whole: int
    materials: dict[str, int]
    """By name: the materials with their images, and the nodes and primitives that have them."""

    @classmethod
    def of(cls, path: Path) -> Self:
        from ...gltf.document import load  # It is slow to import, and Verify does without it.

        document = load(path)
        files = {uri: _hash_of(file) for uri, file in sorted(document.side_files().items())}
        whole = digest(_hash_of(path), list(files.values()))
        if len(_known) > _MOST_KNOWN:
            _known.clear()
        if whole not in _known:
            _known[whole] = _by_material(document, files)
        return cls(whole, _known[whole])


def _hash_of(file: Path) -> int:
    return hash(file.read_bytes()) if file.is_file() else 0


def _by_material(document: "Document", files: dict[str, int]) -> dict[str, int]:
    """Each index gives way to what it points at, since an edit elsewhere may renumber it."""
    from ...gltf.edit.editor import stored_range
    from ...gltf.edit.variants import wearers

    @cache
    def entry(collection: str, index: int) -> int:
        found = document.get(collection, index)
        if collection != "bufferViews":
            return digest(resolved(found))
        stored = stored_range(found)
        data = document.buffer(stored["buffer"])[stored.get("byteOffset", 0) :]
        return digest(hash(bytes(data[: stored["byteLength"]])), found.get("byteStride"))

    def resolved(value: Any, key: str = "") -> Any:
        if key == "attributes" and isinstance(value, dict):
            return [(name, resolved(index, "indices")) for name, index in value.items()]
        if isinstance(value, dict):
            return [(k, resolved(one, k)) for k, one in value.items() if k not in _UNSEEN]
        if isinstance(value, list):
            return [resolved(one) for one in value]
        if type(value) is int and 0 <= value < document.count(_POINTERS.get(key, "")):
            return entry(_POINTERS[key], value)
        return files.get(value, value) if key == "uri" else value

    facts = defaultdict(list)
    for index in range(document.count("materials")):
        facts[document.get("materials", index).get("name", "")].append(entry("materials", index))
    for node in document.json.get("nodes", ()):
        place = [node.get(key) for key in ("name", "translation", "rotation", "scale", "matrix")]
        for part in document.get("meshes", node["mesh"])["primitives"] if "mesh" in node else ():
            for worn in (wearer["material"] for wearer in wearers(part) if "material" in wearer):
                name = document.get("materials", worn).get("name", "")
                facts[name].append(digest(place, resolved(part)))
    return {name: digest(found) for name, found in facts.items()}
