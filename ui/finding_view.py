"""Findings, each in a box with its buttons."""

from typing import Any

from ..session import materials, results
from ..verify.options import ignored_on
from ..verify.result import Finding
from .text import paragraph, sentence

_SEVERITY_ICONS = {"error": "CANCEL", "warning": "ERROR", "note": "INFO"}


def draw_file_findings(context: Any, layout: Any) -> None:
    findings, ignored = results.on_file.findings, ignored_on(context.scene)
    worst = min(findings, key=lambda finding: finding.rank).severity
    header, body = layout.panel(f"GLTF_BRDF_file_{worst}", default_closed=worst == "note")
    stale = " (stale)" * results.on_file.stale
    header.label(text=f"Whole Export{stale}", icon=_SEVERITY_ICONS[worst])
    for index, finding in enumerate(findings if body else ()):
        title = finding.code.replace("_", " ").title()
        row = _draw_finding(context, body.box(), title, finding, finding.code in ignored)
        if finding.objects:
            row.operator("gltf_brdf.select_objects", text="Select").finding = index
        _draw_ignore(row, finding, finding.code in ignored, on_file=True)


def draw_material_findings(
    context: Any, layout: Any, key: str, findings: tuple[Finding, ...]
) -> None:
    material = materials.named(key)
    ignored = ignored_on(material) if material else set()
    for index, finding in enumerate(findings):
        row = _draw_finding(context, layout.box(), finding.input, finding, finding.code in ignored)
        if finding.node_path:
            row.operator("gltf_brdf.show_node").finding = index
        _draw_ignore(row, finding, finding.code in ignored, material=key, on_file=False)


def _draw_finding(context: Any, box: Any, title: str, finding: Finding, is_ignored: bool) -> Any:
    """Returns the row for its buttons."""
    box.label(
        text=title + " (ignored)" * (is_ignored or finding.is_ignored),
        icon=_SEVERITY_ICONS[finding.severity],
    )
    paragraph(context, box, sentence(finding.message))
    paragraph(context, box, finding.remedy)
    return box.row(align=True)


def _draw_ignore(row: Any, finding: Finding, is_ignored: bool, **owner: Any) -> None:
    if is_ignored or finding.severity != "note":
        button = row.operator("gltf_brdf.ignore", text="Stop Ignoring" if is_ignored else "Ignore")
        for name, value in {"code": finding.code, "ignore": not is_ignored, **owner}.items():
            setattr(button, name, value)
