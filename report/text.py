"""Results as text for a terminal."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from ..repair.result import FixResult
from ..verify.result import FileResult, Finding, MaterialResult, Report

_LABELS = {"pass": "ok  ", "fail": "FAIL", "unchecked": "??  "}
_INDENT = " " * 6
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def render(report: Report) -> str:
    lines = [line for file in report.files for line in _file(file)]
    if any(not file.error for file in report.files):
        lines.append(summary(report.files))
    return _join(lines)


def render_fix(result: FixResult) -> str:
    lines = []
    for repair in result.repairs:
        label = "fixed" if repair.applied else "kept "
        losses = f"export loss {number(repair.loss_before)} -> {number(repair.loss_after)}"
        lines.append(
            f"{label} {repair.name}   {losses}, {size(repair.texture_bytes)} of textures added"
        )
        lines += [line for step in repair.steps for line in _wrap(step)]
    lines += [
        "" if result.repairs else "Nothing needed repair.",
        "Final check of " + result.check.path,
    ]
    return _join([*lines, *list(_file(result.check))[1:], summary([result.check])])


def render_material(material: MaterialResult) -> str:
    return _join(_material(material))


def summary(files: Iterable[FileResult]) -> str:
    files = list(files)
    counts = Counter(material.verdict for file in files for material in file.materials)
    total = counts.total()
    text = f"{total} material{'s' * (total != 1)}: {counts['pass']} passed, {counts['fail']} failed"
    if counts["unchecked"]:
        text += f", {counts['unchecked']} unchecked"
    if broken := sum(bool(file.error) for file in files):
        text += f"; {broken} file{'s' * (broken != 1)} could not be checked"
    return text


def percent(share: float) -> str:
    return f"{100 * share:.0f} %" if share >= 0.0995 else f"{100 * share:.2g} %"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def describe(finding: Finding) -> str:
    """A finding in one sentence, without its remedy."""
    return f"{finding.input}: {finding.message}"


def _file(file: FileResult) -> Iterator[str]:
    if file.error:
        yield f"{file.path}: {file.error}"
        return
    yield file.path
    for material in file.materials:
        yield from _material(material)
    yield ""


def _material(material: MaterialResult) -> Iterator[str]:
    loss = number(material.export_loss)
    line = f"{_LABELS[material.verdict]}  {material.name}   export loss {loss}"
    if area := max(
        (f.area for f in material.findings if f.severity == "error" and f.loss), default=0
    ):
        line += f" on {percent(area)} of the surface"
    if material.model_gap is not None:
        line += f", model gap {material.model_gap:.1f}"
    if material.coverage < 0.995:
        line += f", {percent(material.coverage)} measured"
    yield line
    for finding in material.findings:
        label = "" if finding.severity == "error" else f"({finding.severity}) "
        yield from _wrap(f"{label}{describe(finding)} [{finding.code}]")
        if finding.severity != "note":
            yield from _wrap(finding.remedy, "  ")


def number(loss: float | None) -> str:
    return "unknown" if loss is None else f"{loss:.1f}"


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
    return "".join(printable(line) + "\n" for line in lines)


def printable(text: str) -> str:
    """Without control characters, and without what UTF-8 or XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)
