"""Output files that appear whole or not at all."""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import BrdfError

STAGE_PREFIX = ".gltf-brdf-"

# Windows takes such a name for a device, whatever follows its first dot.
_DEVICE = re.compile(r"(aux|con|conin\$|conout\$|nul|prn|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` if the block ends without error.

    Enter it before the long work, so that an unwritable folder is refused at once. The scratch
    folder lies inside `folder` because only a rename within one file system is atomic.
    """
    with stage_in(folder) as scratch:
        yield scratch
        move_all({file: folder / file.relative_to(scratch) for file in files_under(scratch)})


@contextmanager
def stage_in(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder inside `folder`. Neither stays, if nothing else is written there."""
    require_utf8(folder)
    # Not `mkdtemp`: on Windows, what is moved out of its folder stays private to the owner, and
    # Python 3.11 tries new names for ever where it may not write.
    scratch = folder / f"{STAGE_PREFIX}{secrets.token_hex(4)}"
    new_folders = []
    try:
        new_folders = [one for one in (folder, *folder.parents) if not one.exists()]
        scratch.mkdir(parents=True)
        yield scratch
    except OSError as error:
        raise BrdfError(f"cannot write to {folder}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):  # It is not empty.
            for one in new_folders:
                one.rmdir()


def require_utf8(output: Path) -> None:
    """Neither OpenImageIO nor a glTF file's URIs can hold any other name."""
    if re.search(r"[\ud800-\udfff]", str(output)):
        raise BrdfError(f"cannot write to {output}: the name is not valid UTF-8")


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def move_all(moves: dict[Path, Path]) -> None:
    """Moves each file to its target, once it is known that none of those is a folder.

    As if it were written there, it goes through a link, and takes the rights of the old file.
    """
    moves = {file: Path(os.path.realpath(target)) for file, target in moves.items()}
    for target in moves.values():
        if target.is_dir():
            raise BrdfError(f"cannot write {target}: it is a folder")
        target.parent.mkdir(parents=True, exist_ok=True)
    for file, target in moves.items():
        with suppress(OSError):  # There is no old file, or the disk has no such rights.
            file.chmod(target.stat().st_mode | stat.S_IWUSR)
        if file.stat().st_dev == target.parent.stat().st_dev:
            file.replace(target)
        else:  # Such as a folder of textures that is a link to another disk.
            shutil.copyfile(file, target)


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


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8", errors="replace", newline="\n")
