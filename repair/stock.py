"""The stock exporter's file that a repair starts from."""

import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..exporter import run as exporter
from ..exporter.lost_variants import put_back_variants
from ..exporter.settings import options_for
from ..gltf.document import Document, load
from ..probe.prober import Prober
from ..verify.check import unapplied_modifiers
from ..verify.explain.modifiers import UnappliedModifiers
from ..verify.options import VerifyOptions


@dataclass(frozen=True)
class StockExport:
    document: Document
    options: dict[str, Any]
    """The exporter's."""
    prober: Prober
    """Of the open file, which can no longer be exported once this has been used."""
    scratch: Path
    """A folder that lasts as long as the document is needed."""
    plain: Document
    """What the user's own settings give. `document` may have been exported with others."""
    applied: UnappliedModifiers
    """The modifiers that `plain` lacks and `document` has."""
    has_variants_put_back: bool


def export_open_file(
    options: VerifyOptions, scratch: Path, suffix: str = ".glb", *, may_apply: bool = True
) -> StockExport:
    """`options.against` is taken in place of an export. If `may_apply`, modifiers whose loss would
    show are applied, unless the caller has chosen otherwise or it would cost shape keys."""
    settings = options_for(bpy.context.scene, options.export_options)

    def exported(existing: Path | None) -> Document:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        return load(existing or exporter.export_for_editing(folder, settings, suffix))

    def completed(document: Document) -> Document:
        return put_back_variants(document, settings, Path(tempfile.mkdtemp(dir=scratch)))

    plain = last = exported(options.against)
    document, prober, applied = completed(plain), Prober(), UnappliedModifiers()
    if may_apply and "export_apply" not in options.export_options:
        unapplied = unapplied_modifiers(document, prober, settings, options)
        if unapplied.export_options and unapplied.can_be_applied:
            settings |= unapplied.export_options
            last = exported(None)
            document, applied = completed(last), unapplied
            warnings.warn("exported with Apply Modifiers, which the scene needs", stacklevel=1)
    return StockExport(document, settings, prober, scratch, plain, applied, document is not last)
