"""Verifies one .blend file. It takes over this Blender, so it runs in the worker."""

import tempfile
from pathlib import Path

import bpy

from ..blendfile import open_blend
from ..exporter import run as export
from ..exporter.lost_variants import lacking_variants, put_back_variants
from ..exporter.settings import options_for
from ..gltf.document import load
from ..probe.prober import Prober
from ..progress import Progress, part, silent
from .check import check_export
from .explain.codes import settled
from .explain.whole_file import dropped_variants
from .options import VerifyOptions
from .pictures.draw import results_of
from .pictures.whole import draw_asset
from .result import FileResult
from .sizes import sizes_of


def verify_blend(path: Path, options: VerifyOptions, progress: Progress = silent) -> FileResult:
    progress(0.0, "Opening the file")
    open_blend(path)
    export_options = options_for(bpy.context.scene, options.export_options)
    with tempfile.TemporaryDirectory() as folder:
        progress(0.1, "Exporting")
        exported = options.against or export.export_for_checking(Path(folder), export_options)
        progress(0.4, "Measuring materials")
        measured = 0.7 if options.pictures else 1.0
        document = load(exported)
        lacking = [obj.name_full for obj in lacking_variants(document).values()]
        if not options.against:  # so that they are checked all the same
            document = put_back_variants(document, export_options, Path(folder))
        prober = Prober()
        check = check_export(
            document,
            prober,
            export_options,
            options,
            part(progress, 0.4, measured),
        )
        materials = results_of(check, options, part(progress, measured, 1.0))
        pictures = draw_asset(check, options)
    ignored = options.ignored_with(prober.inventory.properties)
    lacking = [name for name in lacking if options.objects is None or name in options.objects]
    findings = settled((*check.findings, *dropped_variants(lacking)), ignored)
    sizes = sizes_of(check.document) if options.against else None
    return FileResult(
        str(path), materials=materials, findings=findings, sizes=sizes, pictures=pictures
    )
