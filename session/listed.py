"""The sidebar's list as one result, from which a report can be written."""

from dataclasses import replace

from ..repair.result import FixResult
from ..verify.explain.codes import finding
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, Finding, MaterialResult, Scope
from . import results


def as_listed() -> tuple[FileResult, FixResult | None, VerifyOptions]:
    """What has changed since its check is unchecked, and what is not listed is out of scope."""
    entries = list(results.entries.values())
    materials = tuple(sorted(map(_current, entries), key=lambda material: material.rank))
    is_whole = any(not entry.check.options.scope.is_partial for entry in entries)
    scope = Scope(materials=None if is_whole else tuple(one.name for one in materials))
    findings = results.on_file.findings
    if results.on_file.stale:
        findings = (_stale("the scene has changed since these findings were made."), *findings)
    file = FileResult("", materials=materials, findings=findings, scope=scope)
    repairs = tuple(e.check.repair for e in entries if e.check.repair and not e.stale)
    chosen = results.active()
    options = chosen.check.options if chosen else VerifyOptions()
    return file, FixResult(repairs, file) if repairs else None, options


def _current(entry: results.Entry) -> MaterialResult:
    result = entry.check.result
    if not entry.stale:
        return result
    stale = _stale("it has changed since it was checked.")
    return MaterialResult(result.name, None, None, 0.0, False, (stale,), result.objects)


def _stale(message: str) -> Finding:
    return replace(finding("NOT_MEASURED", "warning", message), remedy="Verify it again.")
