"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from ..errors import BrdfError
from .guard import guarding, require_separate
from .leftovers import discarding
from .names import require_utf8


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` if the block ends without error.

    Enter it before the long work: then an unwritable folder is refused at once, and no file that
    the work has read is written over.
    """
    with guarding(), stage_in(folder) as scratch:
        yield scratch
        move_all({file: folder / file.relative_to(scratch) for file in files_under(scratch)})


def write_files(files: Mapping[Path, bytes]) -> None:
    """Writes all of them or none, in whichever folders they lie."""
    _replace_all({target: partial(Path.write_bytes, data=data) for target, data in files.items()})


def move_all(moves: Mapping[Path, Path]) -> None:
    """Moves all the files to their targets, in order, or none."""
    require_separate(moves.values())  # Two files for one target would be one key below.
    move = partial(shutil.move, copy_function=shutil.copyfile)  # It copies only between disks.
    _replace_all({target: partial(move, file) for file, target in moves.items()})


@contextmanager
def stage_in(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder inside `folder`. Neither stays, if nothing else is written there."""
    require_utf8(folder)
    # Not `mkdtemp`: on Windows, what is moved out of its folder stays private to the owner, and
    # Python 3.11 tries new names for ever where it may not write.
    scratch = folder / f".gltf-brdf-{secrets.token_hex(4)}"
    with _blaming(f"to {folder}"):
        new_folders = [one for one in (folder, *folder.parents) if not one.exists()]
        with discarding(scratch, *new_folders):
            scratch.mkdir(parents=True)
            yield scratch


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _replace_all(writers: Mapping[Path, Callable[[Path], object]]) -> None:
    """Has each new file written beside its target, and renames them once all are there.

    Only a rename within one disk is atomic. As if it were written in place, a file goes through a
    link, and takes the rights of the old one.
    """
    require_separate(writers)
    with ExitStack() as stages:
        stage_for = cache(lambda folder: stages.enter_context(stage_in(folder)))
        ready: dict[Path, Path] = {}
        for name, write in writers.items():
            target = Path(os.path.realpath(name))
            file = ready[target] = stage_for(target.parent) / str(len(ready))
            with _blaming(str(target)):
                write(file)
                if target.exists():
                    with file.open("r+b") as stream:  # Some disks say only now that they are full.
                        os.fsync(stream.fileno())
                    with suppress(OSError):  # The disk has no such rights.
                        file.chmod(target.stat().st_mode | stat.S_IWUSR)
        _rename_all(ready)


def _rename_all(files: Mapping[Path, Path]) -> None:
    """If a target cannot be replaced, as on Windows while it is open, the others are put back."""
    with ExitStack() as undo:
        for target, file in files.items():
            with _blaming(str(target)):
                old, is_new = file.with_suffix(".old"), not target.exists()
                with suppress(OSError):  # There is no old file, or the disk has no hard links.
                    os.link(target, old)
                file.replace(target)
            if is_new:
                undo.callback(target.unlink)
            elif old.exists():
                undo.callback(old.replace, target)
        undo.pop_all()


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BrdfError(f"cannot write {place}: {error.strerror or error}") from error
