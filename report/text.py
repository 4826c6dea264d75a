"""Results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from ..engines import DEFAULT_TARGET
from ..repair.result import FixResult, MaterialRepair
from ..verify.result import FileResult, Finding, MaterialResult, Report, Sizes
from . import claims, wording
from .wording import number, percent, size

_LABELS = {"pass": "ok  ", "fail": "FAIL", "unchecked": "??  "}
_FILE_LABELS = {"error": "FAIL", "warning": "warn", "note": "note"}
_INDENT = " " * 6

_HEAVIEST = 10
"""So many textures of a checked file are listed. A fix lists all."""


def render(report: Report) -> str:
    lines = []
    for file in report.files:
        if file.error:
            lines.append(f"{file.path}: {file.error}")
        else:
            lines += [file.path + _in(report.target), *_file(file, _HEAVIEST), ""]
    if len(report.files) > 1:
        lines += [""] * bool(lines[-1]) + [*map(_file_line, report.files), ""]
    if any(not file.error for file in report.files):
        lines += [claims.headline(report.files, report.target), claims.summary(report.files)]
    return _join(lines)


def render_fix(result: FixResult, target: str = DEFAULT_TARGET) -> str:
    check = result.check
    lines = [line for repair in result.repairs for line in _repair(repair, check)]
    if not (lines or result.changes):
        lines.append("Nothing was changed.")
    for index, line in enumerate(line for one in claims.changes(result) for line in _wrap(one)):
        lines.append(line if index else f"file  {line.lstrip()}")
    lines += ["", f"Final check of {check.path}{_in(target)}", *_file(check, None), ""]
    return _join([*lines, claims.headline([check], target, result), claims.summary([check])])


def render_repair(repair: MaterialRepair, check: FileResult) -> str:
    return _join(_repair(repair, check))


def render_material(material: MaterialResult) -> str:
    return _join(_material(material))


def render_file_findings(file: FileResult) -> str:
    return _join(line for finding in file.findings for line in _file_finding(finding))


def _in(target: str) -> str:
    return "" if target == DEFAULT_TARGET else f", in {wording.target_title(target)}"


def _file_line(file: FileResult) -> str:
    return f"{_LABELS[file.verdict]}  {file.path}   {file.error or claims.summary([file])}"


def _file(file: FileResult, textures: int | None) -> Iterator[str]:
    for condition in claims.conditions(file):
        yield from _wrap(condition)
    for finding in file.findings:
        yield from _file_finding(finding)
    for material in file.materials:
        yield from _material(material)
    if file.sizes:
        yield from _sizes(file.sizes, textures)


def _file_finding(finding: Finding) -> Iterator[str]:
    label = "(ignored) " * finding.is_ignored
    first, *rest = _wrap(f"{label}{wording.sentence(finding)} [{finding.code}]")
    yield from (f"{_FILE_LABELS[finding.severity]}  {first.lstrip()}", *rest)
    if finding.objects and not all(name in finding.message for name in finding.objects):
        yield from _wrap(f"Objects: {wording.some_of(finding.objects)}", "  ")
    if finding.severity != "note":
        yield from _wrap(finding.remedy, "  ")


def _material(material: MaterialResult) -> Iterator[str]:
    loss = number(material.export_loss)
    line = f"{_LABELS[material.verdict]}  {material.name}   export loss {loss}"
    if area := max(
        (f.area for f in material.findings if f.severity == "error" and f.loss), default=0
    ):
        line += f" on {percent(area)} of the surface"
    if material.frame is not None:
        line += f" at frame {material.frame}"
    if material.model_gap is not None:
        line += f", model gap {material.model_gap:.1f}"
    if material.coverage < 0.995:
        line += f", {percent(material.coverage)} measured"
    yield line
    for finding in material.findings:
        label = "" if finding.severity == "error" else f"({wording.severity(finding)}) "
        yield from _wrap(f"{label}{wording.describe(finding)} [{finding.code}]")
        if finding.severity != "note":
            yield from _wrap(finding.remedy, "  ")


def _repair(repair: MaterialRepair, check: FileResult) -> Iterator[str]:
    heading = "worse" if claims.is_worse(repair, check) else claims.outcome_of(repair, check)
    line = f"{heading:5} {repair.name}   export loss "
    line += number(repair.loss_before) + f" -> {number(repair.loss_after)}" * repair.is_changed
    if repair.texture_bytes:
        line += f", {size(repair.texture_bytes)} of textures added"
    yield line
    for step in repair.steps:
        yield from _wrap(step)


def _sizes(sizes: Sizes, most: int | None) -> Iterator[str]:
    yield f"size  {wording.totals(sizes)}"
    rows = [
        (
            f"{texture.width} x {texture.height}",
            texture.format,
            size(texture.bytes),
            f"{size(texture.gpu_bytes)} on the GPU",
            f"{wording.density(texture.texels_per_metre)} texels/m",
        )
        for texture in sizes.textures[:most]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, texture in zip(rows, sizes.textures, strict=False):
        yield f"{_INDENT}{'  '.join(map(str.rjust, row, widths))}  {texture.name}"
    if left_out := len(sizes.textures) - len(rows):
        yield f"{_INDENT}and {left_out} more, which --json and --html list"


def _wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        100,
        initial_indent=_INDENT + indent,
        subsequent_indent=_INDENT + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _join(lines: Iterable[str]) -> str:
    """Names are users' text: control characters in them must not reach the terminal."""
    return "".join(wording.printable(line) + "\n" for line in lines)
