"""Exports one .blend file and repairs that export. It takes over this Blender, so it runs in the
worker."""

import tempfile
from collections.abc import Collection
from pathlib import Path

import bpy

from ..blendfile import open_blend
from ..exporter.settings import options_for
from ..progress import Progress, part, silent
from ..verify.options import VerifyOptions
from .account import account, as_written
from .into_file.destination import writer_for
from .options import FixOptions
from .repairing import repair
from .result import FixResult
from .stock import export_open_file


def fix_blend(
    path: Path,
    output: Path,
    options: VerifyOptions,
    fix: FixOptions,
    progress: Progress = silent,
    reports: Collection[Path] = (),
) -> FixResult:
    """With `options.against`, that export is repaired in place of a fresh one."""
    progress(0.0, "Opening the file")
    open_blend(path)
    export_options = options_for(bpy.context.scene, options.export_options)
    write = writer_for(output, export_options, reports)
    with tempfile.TemporaryDirectory() as scratch:
        progress(0.02, "Exporting")
        stock = export_open_file(options, Path(scratch), output.suffix)
        repaired = repair(stock, options, fix, part(progress, 0.1, 0.95))
        result = account(stock, repaired, str(path), options)
        return as_written(result, write(stock.document, repaired.plan))
