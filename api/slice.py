"""Bakes pictures of a BRDF: half-angle slices, a lit sphere and a polar plot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from .. import worker
from ..bake.options import SliceOptions
from ..errors import BrdfError
from ..gltf.properties import PROPERTIES
from ..outputs import guarding, staged
from ..progress import Progress, silent
from .arguments import (
    StrPath,
    checked,
    require_choice,
    require_file,
    require_model,
    require_number,
)
from .environment import located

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
    parameters: Mapping[str, float | Sequence[float]] | None = None,
    progress: Progress = silent,
    **options: Any,
) -> list[Path]:
    """Writes the pictures, and returns their files. The first of each material is its overview.

    Args:
        output: The folder, which is created.
        source: A .glb or .gltf, or a .blend, whose materials are also measured in Cycles.
        parameters: In place of a source, values by the names in `PARAMETERS`, over glTF's
            defaults. Colours are linear.
        options: Those that `SliceOptions` declares: `materials`, `environment`, `size`, `angle`,
            `formulas`, `format` and `exposure`.
    """
    output, chosen = Path(output), checked(SliceOptions, options)
    chosen = replace(
        chosen, materials=chosen.materials or None, environment=located(chosen.environment)
    )
    typed = {name: _checked(name, value) for name, value in (parameters or {}).items()}
    if source is not None:
        source = Path(source)
        _check_source(source, typed)
    elif chosen.materials:
        raise BrdfError("a material needs the file that holds it")

    inputs = [Path(file) for file in (source, chosen.environment) if file]
    with guarding(inputs=inputs), staged(output) as scratch:
        if source and source.suffix.lower() == ".blend":
            job = worker.Job(_bake_blend, source.absolute(), scratch.absolute(), chosen)
            written = worker.run(job, progress)
        else:
            from ..bake.slice import gltf

            written = gltf.bake(source or typed, scratch, chosen, progress)
    return [output / file.name for file in written]


def _bake_blend(
    source: Path, folder: Path, options: SliceOptions, progress: Progress = silent
) -> list[Path]:
    from ..bake.slice.blend import bake

    return bake(source, folder, options, progress)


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
