"""Refuses bad arguments before any Blender is started."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import BrdfError
from ..verify.options import VerifyOptions
from .arguments import formulas_named, require_choice, require_count

StrPath = str | os.PathLike[str]


def verify_options(
    formulas: str,
    tolerance: float,
    ignore: Iterable[str],
    export_options: Mapping[str, Any] | None,
    materials: Iterable[str] | None,
    objects: Iterable[str] | None,
) -> VerifyOptions:
    formulas_named(formulas)
    if not (math.isfinite(tolerance) and tolerance > 0):
        raise BrdfError(f"the tolerance must be a positive number, not {tolerance:g}")
    return VerifyOptions(
        formulas=formulas,
        tolerance=float(tolerance),
        ignore=tuple(_known_code(code) for code in as_names(ignore)),
        export_options=dict(export_options or {}),
        materials=None if materials is None else as_names(materials),
        objects=None if objects is None else as_names(objects),
    )


def require_texture_size(size: int | None) -> None:
    if size is not None:
        require_count("size", size, 8192, least=4)


def file_problem(path: Path) -> str | None:
    """Why `path` cannot be a scene or model, as far as that shows without reading it."""
    try:
        if path.is_dir():
            return "it is a folder"
        if path.stat().st_size == 0:
            return "the file is empty"
        path.open("rb").close()
    except FileNotFoundError:
        return "no such file"
    except OSError as error:
        return f"cannot read the file: {error.strerror}"
    return None


def require_file(path: Path) -> None:
    if problem := file_problem(path):
        raise BrdfError(f"{path}: {problem}")


def require_separate(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """No output may be a folder, an input or another output, under any name or link."""
    sources = {_identity(path): path for path in inputs}
    seen = set()
    for output in outputs:
        identity = _identity(output)
        if identity in sources:
            raise BrdfError(
                f"cannot write {output}: it would overwrite the input {sources[identity]}"
            )
        if identity in seen:
            raise BrdfError(f"cannot write {output}: it is named for two outputs")
        if output.is_dir():
            raise BrdfError(f"cannot write {output}: it is a folder")
        seen.add(identity)


def _identity(path: Path) -> object:
    resolved = path.resolve()
    try:
        status = resolved.stat()
    except OSError:
        return resolved
    return status.st_dev, status.st_ino


def as_names(names: Iterable[str]) -> tuple[str, ...]:
    """One name or several, each once."""
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def _known_code(code: str) -> str:
    from ..verify.explain.codes import CODES

    require_choice("finding code", code.upper(), sorted(CODES))
    return code.upper()
