"""Results as one web page that needs no other file. The templates lie beside this module."""

import base64
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..engines import DEFAULT_TARGET, engine_of
from ..imaging import scales
from ..repair.result import FixResult, MaterialRepair
from ..verify.result import FileResult, MaterialResult, Report
from . import wording
from .wording import counted

_FEW = 24
"""Up to so many materials start unfolded. Of more, only the first few that need a look."""


@dataclass(frozen=True)
class _Card:
    """One material on the page."""

    file: FileResult
    material: MaterialResult
    repair: MaterialRepair | None
    before: MaterialResult | None

    @property
    def needs_a_look(self) -> bool:
        return self.material.verdict != "pass" or self.repair is not None

    @property
    def rank(self) -> tuple[Any, ...]:
        verdict, *rest = self.material.rank
        return verdict, self.repair is None, *rest


def render(report: Report, fix: FixResult | None = None) -> str:
    repairs = {repair.name: repair for repair in fix.repairs} if fix else {}
    before = {m.name: m for m in fix.before.materials} if fix and fix.before else {}
    cards = [
        _Card(file, material, repairs.get(material.name), before.get(material.name))
        for file in report.files
        for material in file.materials
    ]
    cards.sort(key=lambda card: card.rank)
    return _template().render(
        report=report,
        fix=fix,
        files=sorted((file for file in report.files if not file.error), key=_trouble, reverse=True),
        is_urgent=lambda file: any(finding.severity != "note" for finding in file.findings),
        cards=cards,
        unfolded=len(cards)
        if len(cards) <= _FEW
        else min(sum(c.needs_a_look for c in cards), _FEW),
        counts=Counter(card.material.verdict for card in cards),
        headline=_headline(report, fix),
        engine=engine_of(report.target),
        has_target=report.target != DEFAULT_TARGET,
    )


def _trouble(file: FileResult) -> int:
    return wording.file_errors([file]) + sum(m.verdict != "pass" for m in file.materials)


def _headline(report: Report, fix: FixResult | None) -> str:
    """It claims no more than was found."""
    materials = [material for file in report.files for material in file.materials]
    place, total = engine_of(report.target).label, counted(len(materials), "material")
    if failed := sum(material.verdict == "fail" for material in materials):
        return f"{failed} of {total} will {'still ' * bool(fix)}look different in {place}"
    if wording.file_errors(report.files):
        return "The export as a whole fails"
    if not materials and not any(file.error for file in report.files):
        return "No material was checked"
    if report.exit_status:
        return "Not everything could be checked"
    if gaps := sum(map(wording.has_visible_gap, materials)):
        return f"Every material passes, but {place} shades {gaps} visibly differently"
    if fix and (fixed := wording.count_fixed(fix)):
        return f"{counted(fixed, 'material')} fixed, and every material survives export"
    return "Every material survives export" if report.blender else "Every material passes"


def _data_uri(data: bytes | str, kind: str = "png") -> str:
    encoded = base64.b64encode(data.encode() if isinstance(data, str) else data)
    return f"data:image/{kind};base64,{encoded.decode()}"


def _gradient(scale: scales.ColorScale) -> str:
    top = max(scale)
    stops = (
        f"rgb({r:.0%} {g:.0%} {b:.0%}) {value / top:.1%}" for value, (r, g, b) in scale.items()
    )
    return f"linear-gradient(90deg, {', '.join(stops)})"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, scales=scales)
    environment.filters.update(data_uri=_data_uri, gradient=_gradient)
    return environment.get_template("page.html")
