"""Results as one web page that needs no other file. page.html, .css and .js are its fixed parts."""

import base64
import html
from collections import Counter
from pathlib import Path
from string import Template

from ..imaging import scales
from ..verify.result import FileResult, Finding, MaterialResult, Pictures, Report
from .text import number, percent, printable, summary

_VERDICTS = {"fail": "Fails", "unchecked": "Unchecked", "pass": "Passes"}
_FILTERS = {"fail": "Failed", "unchecked": "Unchecked", "pass": "Passed"}
_CAPTIONS = {
    "blender": "Blender",
    "gltf": "glTF",
    "difference": "Difference",
    "loss": "Export loss",
}

_FEW = 24
"""Up to so many materials start unfolded. Of more, only the first few that do not pass."""

_NAMED_OBJECTS = 5


def render(report: Report) -> str:
    entries = [(file, material) for file in report.files for material in file.materials]
    entries.sort(key=lambda entry: _rank(entry[1]))
    counts: Counter[str] = Counter(material.verdict for _, material in entries)
    unfolded = len(entries) if len(entries) <= _FEW else min(len(entries) - counts["pass"], _FEW)
    several = len(report.files) > 1
    cards = (
        _card(material, file.path if several else "", index < unfolded)
        for index, (file, material) in enumerate(entries)
    )
    return Template(_part("page.html")).substitute(
        style=_part("page.css"),
        script=_part("page.js"),
        subject=_subject(report.files),
        headline=_headline(report, counts["fail"], len(entries)),
        summary=summary(report.files),
        blender=_text(report.blender),
        formulas=_text(report.formulas),
        tolerance=f"{report.tolerance:g}",
        files=_files(report.files),
        filters=_filters(counts),
        difference_key=_key(scales.DIFFERENCE, report.tolerance),
        loss_key=_key(scales.LOSS, report.tolerance),
        materials="\n".join(cards),
    )


def _part(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _text(words: str) -> str:
    return html.escape(printable(words))


def _subject(files: tuple[FileResult, ...]) -> str:
    return _text(files[0].path) if len(files) == 1 else f"{len(files)} files"


def _rank(material: MaterialResult) -> tuple[int, float]:
    return list(_VERDICTS).index(material.verdict), -round(material.export_loss or 0, 2)


def _headline(report: Report, failed: int, total: int) -> str:
    if failed:
        return f"{failed} of {total} material{'s' * (total != 1)} will look different in glTF"
    if report.exit_status:
        return "Not everything could be checked"
    return "Every material survives export" if total else "The export uses no materials"


def _files(files: tuple[FileResult, ...]) -> str:
    """Those that could not be checked, in plain sight, and a folded list if there are several."""
    problems = "".join(
        f'<p class="problem"><b>{_text(file.path)}</b> was not checked: {_text(file.error)}</p>'
        for file in files
        if file.error
    )
    if len(files) < 2:
        return problems
    checked = [file for file in files if not file.error]
    checked.sort(key=lambda file: -sum(m.verdict != "pass" for m in file.materials))
    rows = "".join(
        f'<li><button type="button" class="path">{_text(file.path)}</button> {summary([file])}</li>'
        for file in checked
    )
    return f'{problems}<details class="panel"><summary>By file</summary><ul>{rows}</ul></details>'


def _filters(counts: Counter[str]) -> str:
    choices = [("", "All", counts.total())]
    choices += [(key, label, counts[key]) for key, label in _FILTERS.items() if counts[key]]
    return "".join(
        f'<label><input type="radio" name="verdict" value="{key}"{" checked" * (not key)}>'
        f"{label} <b>{count}</b></label>"
        for key, label, count in choices
    )


def _key(scale: scales.Scale, tolerance: float) -> str:
    top = max(scale)
    stops = ", ".join(
        f"rgb({r:.0%} {g:.0%} {b:.0%}) {value / top:.1%}" for value, (r, g, b) in scale.items()
    )
    return f'0 <i style="background: linear-gradient(90deg, {stops})"></i> {top * tolerance:g}+'


def _card(material: MaterialResult, path: str, is_open: bool) -> str:
    verdict, pictures = material.verdict, material.pictures
    figures = [f"export loss <b>{number(material.export_loss)}</b>"]
    if material.model_gap is not None:
        figures.append(f"model gap {number(material.model_gap)}")
    if material.coverage < 0.995:
        figures.append(f"{percent(material.coverage)} measured")
    findings = "".join(map(_finding, material.findings))
    if not findings and verdict == "pass":
        findings = "<li>Nothing that you could see is lost.</li>"
    return (
        f'<details class="material {verdict}" data-file="{_text(path)}"{" open" * is_open}>'
        f'<summary><span class="badge">{_VERDICTS[verdict]}</span>'
        f'<span class="name words">{_text(material.name)} <small>{_text(path)}</small></span>'
        f'<span class="figures">{" · ".join(figures)}</span></summary>'
        f'<div class="body">{_pictures(pictures) if pictures else ""}'
        f'<div class="words"><ul class="findings">{findings}</ul>{_objects(material.objects)}</div>'
        f"{_lobes(pictures.lobes) if pictures else ''}</div></details>"
    )


def _image(kind: str, data: bytes, description: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<img loading="lazy" alt="{description}" src="{source}">'


def _pictures(pictures: Pictures) -> str:
    figures = (
        f"<figure>{_image('png', getattr(pictures, name), caption)}"
        f"<figcaption>{caption}</figcaption></figure>"
        for name, caption in _CAPTIONS.items()
    )
    return f'<div class="pictures">{"".join(figures)}</div>'


def _lobes(svg: str) -> str:
    plot = _image("svg+xml", svg.encode(), "Polar plots of the lobes in Blender and in glTF")
    return (
        '<details class="lobes"><summary>Shape of the highlights</summary>'
        f"<div>{plot}</div></details>"
    )


def _finding(finding: Finding) -> str:
    facts = [finding.severity.capitalize(), f"<code>{_text(finding.code)}</code>"]
    if finding.node_path:
        facts.append("node " + " › ".join(map(_text, finding.node_path)))
    if finding.loss >= 0.05:
        facts.append(f"loss {number(finding.loss)} on {percent(finding.area)} of the surface")
    remedy = "" if finding.severity == "note" else f"<p>{_text(finding.remedy)}</p>"
    return (
        f'<li class="{finding.severity}"><p><b>{_text(finding.input)}:</b> '
        f'{_text(finding.message)}</p>{remedy}<p class="facts">{" · ".join(facts)}</p></li>'
    )


def _objects(names: tuple[str, ...]) -> str:
    if not names:
        return ""
    more = f" and {len(names) - _NAMED_OBJECTS} more" * (len(names) > _NAMED_OBJECTS)
    return f'<p class="facts">Used on {", ".join(map(_text, names[:_NAMED_OBJECTS]))}{more}</p>'
