"""Exports one .blend file and repairs that export. It takes over this Blender, so it runs in the
worker."""

import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import bpy

from ..blendfile import open_blend
from ..exporter import run as exporter
from ..exporter.lost_variants import put_back_variants
from ..gltf.document import Document, load
from ..probe.prober import Prober
from ..progress import Progress, part, silent
from ..verify.options import VerifyOptions
from . import into_file
from .account import account
from .edits import Plan
from .into_file.destination import writer_for
from .options import FixOptions
from .repairing import repair
from .result import FixResult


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
    export_options = exporter.options_for(bpy.context.scene, options.export_options)
    write = writer_for(output, export_options, reports)
    with tempfile.TemporaryDirectory() as scratch:

        def new_folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        progress(0.02, "Exporting")
        exported = options.against or exporter.export_for_editing(
            new_folder(), export_options, output.suffix
        )
        document = put_back_variants(load(exported), export_options, new_folder())
        prober = Prober()

        def land(plan: Plan) -> Document:
            return load(into_file.write(document, plan, new_folder() / output.name)[0])

        plan, outcome = repair(
            document, prober, export_options, options, fix, land, part(progress, 0.1, 0.95)
        )
        result = account(outcome, str(path), options)
        write(document, plan)
    return result
