"""Bakes the lookup tables that image-based lighting needs."""

from pathlib import Path

from ..outputs import staged
from ..progress import Progress, silent
from .arguments import (
    StrPath,
    formulas_named,
    require_choice,
    require_count,
    require_number,
    require_suffix,
)

KINDS = ("ggx", "clearcoat", "energy", "sheen")
LAYOUTS = ("khronos", "three", "filament")
DEFAULT_SIZE = 256
MAX_SIZE = 8192


def bake_lut(
    output: StrPath,
    *,
    kind: str = "ggx",
    size: int = DEFAULT_SIZE,
    layout: str = "khronos",
    formulas: str = "spec",
    ior: float = 1.5,
    progress: Progress = silent,
) -> list[Path]:
    """Writes a table over N·V and roughness, and returns the files written.

    Args:
        output: A .exr (32-bit float), .png (16-bit) or .ktx2 (half float).
        kind: "ggx" (split-sum scale and bias), "clearcoat", "energy" or "sheen".
        size: The table's width and height.
        layout: Whose axes to use: "khronos", "three" or "filament".
        formulas: The formula set. Only the clearcoat table depends on it.
        ior: The material's IOR, for the formula sets whose coat follows it.
    """
    output = Path(output)
    require_suffix(output, ".exr", ".png", ".ktx2")
    require_choice("kind", kind, KINDS)
    require_count("size", size, MAX_SIZE)
    require_choice("layout", layout, LAYOUTS)
    require_number("IOR", ior, 1, 1000)
    chosen = formulas_named(formulas)

    with staged(output.parent) as scratch:
        from ..bake.tables import write_table

        progress(0.0, f"Integrating the {kind} table")
        written = write_table(scratch / output.name, kind, size, layout, chosen, ior)
    return [output.with_name(file.name) for file in written]
