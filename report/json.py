"""Results as JSON. docs/reports.md describes the fields."""

import json
from dataclasses import asdict
from typing import Any

from ..repair.result import FixResult, MaterialRepair
from ..verify.result import FileResult, Finding, MaterialResult, Report, Scope, Sizes
from . import claims

SCHEMA_VERSION = 1


def render(report: Report, fix: FixResult | None = None) -> str:
    document: dict[str, Any] = {
        "schema_version": SCHEMA_VERSION,
        "blender": report.blender,
        "formulas": report.formulas,
        "tolerance": report.tolerance,
        "target": report.target,
        "headline": claims.headline(report.files, report.target, fix),
        "files": list(map(_file, report.files)),
    }
    if fix:
        document["fix"] = _fix(fix)
    if fix and fix.repairs:
        document["repairs"] = [_repair(repair, fix.check) for repair in fix.repairs]
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _loss(value: float | None) -> float | None:
    return None if value is None else round(value, 2)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _file(file: FileResult) -> dict[str, Any]:
    return {
        "path": file.path,
        "error": file.error,
        "verdict": file.verdict,
        "scope": _scope(file.scope),
        "materials": list(map(_material, file.materials)),
        "findings": [_finding(found) | {"objects": found.objects} for found in file.findings],
        "sizes": file.sizes and _sizes(file.sizes),
    }


def _scope(scope: Scope) -> dict[str, Any]:
    return asdict(scope) | {"export_options": dict(scope.export_options)}


def _fix(fix: FixResult) -> dict[str, Any]:
    before, after = fix.before and fix.before.sizes, fix.check.sizes
    return {
        "output": fix.output,
        "bytes_before": before.bytes if before and after else None,
        "bytes_after": after.bytes if after else None,
        "changes": fix.changes,
    }


def _sizes(sizes: Sizes) -> dict[str, Any]:
    return {
        "bytes": sizes.bytes,
        "triangles": sizes.triangles,
        "texture_bytes": sizes.texture_bytes,
        "gpu_bytes": sizes.gpu_bytes,
        "textures": [
            asdict(t) | {"texels_per_metre": t.texels_per_metre and _rounded(t.texels_per_metre)}
            for t in sizes.textures
        ],
    }


def _material(material: MaterialResult) -> dict[str, Any]:
    return {
        "name": material.name,
        "verdict": material.verdict,
        "caveats": claims.caveats(material),
        "export_loss": _loss(material.export_loss),
        "frame": material.frame,
        "model_gap": _loss(material.model_gap),
        "coverage": _rounded(material.coverage),
        "objects": material.objects,
        "findings": list(map(_finding, material.findings)),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "ignored": finding.is_ignored,
        "input": finding.input,
        "node": finding.node,
        "groups": finding.node_path[:-1],
        "loss": _loss(finding.loss),
        "area": _rounded(finding.area),
        "message": finding.message,
        "remedy": finding.remedy,
    }


def _repair(repair: MaterialRepair, check: FileResult) -> dict[str, Any]:
    return {
        "name": repair.name,
        "applied": repair.applied,
        "outcome": claims.outcome_of(repair, check),
        "worse": claims.is_worse(repair, check),
        "recoded": repair.is_recoded,
        "loss_before": _loss(repair.loss_before),
        "loss_after": _loss(repair.loss_after),
        "texture_bytes": repair.texture_bytes,
        "steps": repair.steps,
    }
