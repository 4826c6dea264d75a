"""Bakes pictures of a BRDF: half-angle slices, a lit sphere and a polar plot."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from .. import worker
from ..errors import BrdfError
from ..gltf.properties import PROPERTIES
from ..outputs import staged
from ..progress import Progress, silent
from .arguments import (
    StrPath,
    formulas_named,
    require_choice,
    require_count,
    require_file,
    require_model,
    require_number,
)

FORMATS = ("exr", "png")
DEFAULT_SIZE = 256
MAX_SIZE = 2048
DEFAULT_ANGLE = 45.0

PARAMETERS = (
    *("base_color", "metallic", "roughness", "ior", "specular", "specular_color"),
    *("clearcoat", "clearcoat_roughness", "sheen_color", "sheen_roughness", "anisotropy"),
    *("iridescence", "iridescence_ior", "iridescence_thickness", "transmission"),
)
"""The values that can be typed: those that shape what a surface reflects."""

_HUGE = 1e6


def bake_slice(
    output: StrPath,
    *,
    source: StrPath | None = None,
    materials: Iterable[str] | None = None,
    parameters: Mapping[str, float | Sequence[float]] | None = None,
    size: int = DEFAULT_SIZE,
    angle: float = DEFAULT_ANGLE,
    formulas: str = "spec",
    format: str = "exr",
    progress: Progress = silent,
) -> list[Path]:
    """Writes the pictures, and returns their files. The first of each material is its overview.

    Args:
        output: The folder, which is created.
        source: A .glb or .gltf, or a .blend, whose materials are also measured in Cycles.
        materials: Only those of the source with these names.
        parameters: In place of a source, values by the names in `PARAMETERS`, over glTF's
            defaults. Colours are linear.
        size: The width of the slices and the sphere.
        angle: Degrees between the normal and the eye in the plot, and between the light and the
            eye for the sphere.
        formulas: The formula set.
        format: "exr" or "png", for the slices and the sphere.
    """
    output = Path(output)
    require_count("size", size, MAX_SIZE)
    require_number("angle", angle, 0, 89)
    require_choice("format", format, FORMATS)
    chosen = formulas_named(formulas)
    typed = {name: _checked(name, value) for name, value in (parameters or {}).items()}
    names = [materials] if isinstance(materials, str) else list(materials or ()) or None
    if source is not None:
        source = Path(source)
        _check_source(source, typed)
    elif names:
        raise BrdfError("a material needs the file that holds it")

    with staged(output) as scratch:
        from ..bake.slice.pictures import SliceOptions, Subject, write_slices
        from ..brdf.parameters import Parameters

        options = SliceOptions(size, angle, chosen, f".{format}")
        if source is None:
            written = write_slices([Subject("", Parameters.of(**typed))], scratch, options)
        elif source.suffix.lower() == ".blend":
            job = worker.Job(_bake_blend, source.absolute(), scratch.absolute(), names, options)
            written = worker.run(job, progress)
        else:
            from ..bake.slice import gltf as slice_gltf

            written = slice_gltf.bake(source, scratch, names, options, progress)
    return [output / file.name for file in written]


def _bake_blend(
    source: Path, folder: Path, names: list[str] | None, options: Any, progress: Progress = silent
) -> list[Path]:
    from ..bake.slice.blend import bake

    return bake(source, folder, names, options, progress)


def _check_source(source: Path, typed: Mapping[str, Any]) -> None:
    if typed:
        raise BrdfError("give either a file or typed parameters, not both")
    require_file(source)
    require_model(source)


def _checked(name: str, value: Any) -> Any:
    """The value as `Parameters.of` takes it. One number for a colour is a grey."""
    require_choice("parameter", name, PARAMETERS)
    row = PROPERTIES[name]
    numbers: list[Any] = [value] if isinstance(value, Real) else list(value)
    if len(numbers) not in (1, 3 if row.is_color else 1):
        wanted = "one or three numbers" if row.is_color else "one number"
        raise BrdfError(f"the {row.label} takes {wanted}, not {len(numbers)}")
    for number in numbers:
        require_number(row.label, number, row.minimum, min(row.maximum, _HUGE))
    return numbers * (3 // len(numbers)) if row.is_color else numbers[0]
