"""Output files that appear whole or not at all."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import BrdfError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` if the block ends without error.

    Enter it before the long work, so that an unwritable folder is refused at once. The scratch
    folder lies inside `folder` because only a rename within one file system is atomic.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gltf-brdf-", dir=folder) as name:
            scratch = Path(name)
            yield scratch
            files = sorted(path for path in scratch.rglob("*") if path.is_file())
            moves = {file: folder / file.relative_to(scratch) for file in files}
            for target in moves.values():
                if target.is_dir():
                    raise BrdfError(f"cannot write {target}: it is a folder")
                target.parent.mkdir(parents=True, exist_ok=True)
            for file, target in moves.items():
                file.replace(target)
    except OSError as error:
        raise BrdfError(f"cannot write to {folder}: {error.strerror or error}") from error


def file_stems(names: Iterable[str], suffixes: Sequence[str] = ("",)) -> Iterator[str]:
    """For each of the user's names, a file name that is safe on any system and used only once.

    No stem with one of `suffixes` on it equals another such, even where case is ignored.
    """
    taken: set[str] = set()
    for name in names:
        base = stem = re.sub(r'[\x00-\x1f\ud800-\udfff<>:"/\\|?*]|^\.', "_", name)[:50]
        number = 1
        while taken & (claimed := {f"{stem}{suffix}".casefold() for suffix in suffixes}):
            number += 1
            stem = f"{base}.{number}"
        taken |= claimed
        yield stem


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8", errors="replace", newline="\n")
