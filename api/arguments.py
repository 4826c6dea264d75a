"""Refuses bad arguments, before any work is done."""

import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

from ..errors import BrdfError
from ..options import (
    Assignments,
    ByteSize,
    Choice,
    Choices,
    Codes,
    Count,
    Direction,
    Names,
    Number,
    Option,
    Positive,
    Text,
    declared,
)
from ..outputs import require_utf8

StrPath = str | os.PathLike[str]
Options = TypeVar("Options")

_BYTE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def checked(options: type[Options], given: Mapping[str, Any]) -> Options:
    """A command's options from a user's values. None stands for an option's default."""
    known = declared(options)  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        require_choice("option", name, known)
        if value is not None:
            values[name] = _checked_value(known[name], value)
    return options(**values)


def _checked_value(option: Option, value: Any) -> Any:
    match option:
        case Count():
            require_count(option.noun, value, option.most, option.least)
            return int(value)
        case Positive():
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise BrdfError(f"the {option.noun} must be a positive number, not {value!r}")
            return float(value)
        case Number():
            require_number(option.noun, value, option.least, option.most)
            return float(value)
        case Direction():
            return _unit(option.noun, value)
        case Text():
            return str(value)
        case Choices():
            for name in (names := as_names(value)):
                require_choice(option.noun.removesuffix("s"), name, [*option.choices, "all"])
            return names
        case Choice():
            require_choice(option.noun, value, option.choices)
            return value
        case Codes():
            codes = tuple(str(code).upper() for code in as_names(value))
            for code in codes:
                require_choice(option.noun, code, option.choices)
            return codes
        case Names():
            return as_names(value)
        case ByteSize():
            return _bytes(option.noun, value)
        case Assignments():
            return dict(value)
    raise NotImplementedError(option)


def _unit(name: str, direction: Collection[float]) -> tuple[float, ...]:
    length = math.hypot(*direction)
    if len(direction) != 3 or not 0 < length < math.inf:
        raise BrdfError(f"the {name} direction must be three finite numbers that are not all zero")
    return tuple(float(component) / length for component in direction)


def _bytes(name: str, size: object) -> int:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([kmg]i?|)b?", str(size).strip().lower())
    if not match or (count := int(Decimal(match[1]) * _BYTE_UNITS[match[2]])) < 1:
        raise BrdfError(f"the {name} must be a size such as 5MB, 500kB or 80000, not {size!r}")
    return count


def as_names(names: Iterable[str]) -> tuple[str, ...]:
    """One name or several, each once."""
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))


def require_count(name: str, value: int, most: int, least: int = 1) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise BrdfError(f"the {name} must be a whole number from {least} to {most}, not {value}")


def require_number(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise BrdfError(f"the {name} must be a number from {least:g} to {most:g}, not {value:g}")


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise BrdfError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def require_suffix(output: Path, *suffixes: str) -> None:
    require_utf8(output)
    if output.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise BrdfError(f"cannot write {output}: the name must end in {endings}")


def require_model(source: Path) -> None:
    if source.suffix.lower() not in (".blend", ".glb", ".gltf"):
        raise BrdfError(f"{source}: the source must be a .blend, .glb or .gltf file")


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
