"""Checks the open scene in this process, and keeps what the repair would be given."""

import tempfile
from pathlib import Path

import bpy

from gltf_brdf.exporter.run import export_for_checking
from gltf_brdf.gltf.document import load
from gltf_brdf.probe.prober import Prober
from gltf_brdf.verify.check import check_export
from gltf_brdf.verify.options import VerifyOptions


def exported(**export_options):
    with tempfile.TemporaryDirectory() as folder:
        return load(export_for_checking(Path(folder), export_options))


def check(document=None, export_options=None, **options):
    """Of a fresh export, or of one made earlier with settings that are not told."""
    bpy.context.view_layer.update()
    options = VerifyOptions(against=document and document.path, **options)
    document = document or exported(**export_options or {})
    return check_export(document, Prober(), export_options or {}, options)


def codes(checked, severity="error"):
    """Those of the file's findings, then those of its materials'."""
    findings = [*checked.findings, *(f for m in checked.materials for f in m.result.findings)]
    return [finding.code for finding in findings if finding.severity == severity]
