"""Bakes the lookup tables that image-based lighting needs."""

from pathlib import Path
from typing import Any

from ..bake.options import TableOptions
from ..outputs import staged
from ..progress import Progress, silent
from .arguments import StrPath, checked, require_suffix


def bake_lut(output: StrPath, *, progress: Progress = silent, **options: Any) -> list[Path]:
    """Writes a table over N·V and roughness, and returns the files written.

    Args:
        output: A .exr (32-bit float), .png (16-bit) or .ktx2 (half float).
        options: Those that `TableOptions` declares: `kind`, `size`, `layout`, `formulas`, `ior`.
    """
    output, chosen = Path(output), checked(TableOptions, options)
    require_suffix(output, ".exr", ".png", ".ktx2")

    with staged(output.parent) as scratch:
        from ..bake.tables import write_table

        progress(0.0, f"Integrating the {chosen.kind} table")
        written = write_table(scratch / output.name, chosen)
    return [output.with_name(file.name) for file in written]
