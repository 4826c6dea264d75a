"""Results as one web page that needs no other file. The templates lie beside this module."""

import base64
import re
from collections import Counter
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from ..engines import DEFAULT_TARGET, engine_of
from ..imaging import scales
from ..repair.result import FixResult
from ..verify.result import VERDICTS, FileResult, Report
from . import claims, wording
from .cards import cards_of, fragment

_FEW = 24
"""Up to so many materials start unfolded. Of more, only the first few that need a look."""


def render(report: Report, fix: FixResult | None = None) -> str:
    cards = cards_of(report, fix)
    urgent = sum(card.needs_a_look for card in cards)
    return _template().render(
        report=report,
        fix=fix,
        files=sorted(report.files, key=_rank),
        cards=cards,
        unfolded=len(cards) if len(cards) <= _FEW else min(urgent, _FEW),
        counts=Counter(card.standing for card in cards),
        engine=engine_of(report.target),
        has_target=report.target != DEFAULT_TARGET,
    )


def _rank(file: FileResult) -> tuple[int, int]:
    trouble = wording.file_errors([file]) + sum(m.verdict != "pass" for m in file.materials)
    return VERDICTS.index(file.verdict), -trouble


def _name(text: str) -> Markup:
    """Isolated, so that a right-to-left name cannot reorder its neighbours. Search reads these."""
    return Markup("<bdi>{}</bdi>").format(wording.printable(text))


def _prose(text: str) -> Markup:
    """A sentence, in which names stand in quotes."""
    parts = re.split(r'(?<=")([^"]+)(")', wording.printable(text))
    return Markup().join(_name(part) if i % 3 == 1 else part for i, part in enumerate(parts))


def _path(text: str) -> Markup:
    """Its folders stay in order, whatever their script."""
    parts = re.findall(r"[^/\\]*[/\\]|[^/\\]+", wording.printable(text))
    return Markup().join(Markup('<span dir="ltr">{}</span><wbr>').format(part) for part in parts)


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
    environment.globals.update(claims=claims, wording=wording, scales=scales, fragment=fragment)
    environment.filters.update(
        data_uri=_data_uri, gradient=_gradient, name=_name, prose=_prose, path=_path
    )
    return environment.get_template("page.html")
