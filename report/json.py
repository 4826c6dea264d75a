"""Results as JSON. docs/reports.md describes the fields."""

import json
from collections.abc import Iterable
from typing import Any

from ..repair.result import MaterialRepair
from ..verify.result import Finding, MaterialResult, Report

SCHEMA_VERSION = 1


def render(report: Report, repairs: Iterable[MaterialRepair] = ()) -> str:
    document = {
        "schema_version": SCHEMA_VERSION,
        "blender": report.blender,
        "formulas": report.formulas,
        "tolerance": report.tolerance,
        "files": [
            {"path": f.path, "error": f.error, "materials": list(map(_material, f.materials))}
            for f in report.files
        ],
    }
    if repaired := list(map(_repair, repairs)):
        document["repairs"] = repaired
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _loss(value: float | None) -> float | None:
    return None if value is None else round(value, 2)


def _share(value: float) -> float:
    return float(f"{value:.3g}")


def _material(material: MaterialResult) -> dict[str, Any]:
    return {
        "name": material.name,
        "verdict": material.verdict,
        "export_loss": _loss(material.export_loss),
        "model_gap": _loss(material.model_gap),
        "coverage": _share(material.coverage),
        "objects": material.objects,
        "findings": list(map(_finding, material.findings)),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "input": finding.input,
        "node": finding.node,
        "groups": finding.node_path[:-1],
        "loss": _loss(finding.loss),
        "area": _share(finding.area),
        "message": finding.message,
        "remedy": finding.remedy,
    }


def _repair(repair: MaterialRepair) -> dict[str, Any]:
    return {
        "name": repair.name,
        "applied": repair.applied,
        "loss_before": _loss(repair.loss_before),
        "loss_after": _loss(repair.loss_after),
        "texture_bytes": repair.texture_bytes,
        "steps": repair.steps,
    }
