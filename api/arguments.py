"""Refuses bad arguments of the bakes before any work is done."""

from collections.abc import Collection
from numbers import Integral
from pathlib import Path

from ..brdf.formulas import FORMULAS, Formulas
from ..errors import BrdfError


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
    if output.suffix.lower() not in suffixes:
        endings = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise BrdfError(f"cannot write {output}: the name must end in {endings}")


def require_model(source: Path) -> None:
    if source.suffix.lower() not in (".blend", ".glb", ".gltf"):
        raise BrdfError(f"{source}: the source must be a .blend, .glb or .gltf file")


def formulas_named(name: str) -> Formulas:
    require_choice("formulas", name, FORMULAS)
    return FORMULAS[name]
