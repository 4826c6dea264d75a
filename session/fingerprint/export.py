"""The fingerprint of an exported file, which other add-ons may have had a hand in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .rna import digest


@dataclass(frozen=True)
class ExportFingerprint:
    whole: int
    materials: dict[str, str]
    """The JSON of the materials with each name."""

    @classmethod
    def of(cls, path: Path) -> Self:
        from ...gltf.document import load  # It is slow to import, and Verify does without it.

        document = load(path)
        files = [path, *sorted(document.side_files().values())]
        contents = [hash(file.read_bytes()) for file in files if file.is_file()]
        materials: dict[str, str] = {}
        for material in document.json.get("materials", ()):
            name = material.get("name", "")
            materials[name] = materials.get(name, "") + repr(material)
        return cls(digest(contents), materials)
