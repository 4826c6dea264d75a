"""File names that every system accepts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import BrdfError

# Windows takes such a name for a device, whatever follows its first dot.
_DEVICE = re.compile(r"(aux|con|conin\$|conout\$|nul|prn|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def require_utf8(output: Path) -> None:
    """Neither OpenImageIO nor a glTF file's URIs can hold any other name."""
    if re.search(r"[\ud800-\udfff]", str(output)):
        raise BrdfError(f"cannot write to {output}: the name is not valid UTF-8")


def file_stems(names: Iterable[str], suffixes: Sequence[str] = ("",)) -> Iterator[str]:
    """For each of the user's names, a file name that is safe on any system and used only once.

    No stem with one of `suffixes` on it equals another such, even where case is ignored.
    """
    taken: set[str] = set()
    for name in names:
        safe = re.sub(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^\.', "_", name)[:50]
        base = stem = f"_{safe}" if _DEVICE.match(safe) else safe
        number = 1
        while taken & (claimed := {f"{stem}{suffix}".casefold() for suffix in suffixes}):
            number += 1
            stem = f"{base}.{number}"
        taken |= claimed
        yield stem
