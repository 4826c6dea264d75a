"""The materials of a web page, in the order in which a reader should see them."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from ..repair.result import FixResult, MaterialRepair
from ..verify.result import FileResult, MaterialResult, Report
from . import claims
from .wording import printable

_UNDRAWN = ("SUBSURFACE",)
"""Findings with a loss that shows only in the picture of the loss."""


@dataclass(frozen=True)
class Card:
    file: FileResult
    material: MaterialResult
    repair: MaterialRepair | None
    before: MaterialResult | None
    link: str
    """The fragment of an address that leads to it. It holds for later reports too."""

    @property
    def standing(self) -> str:
        """Its verdict, or "caveat" for a pass that has any."""
        return "caveat" if claims.caveats(self.material) else self.material.verdict

    @property
    def badge(self) -> str:
        outcome = claims.outcome_of(self.repair, self.file) if self.repair else None
        if self.material.verdict == "pass":
            word = "Fixed" if outcome == "fixed" else "Passes"
            return f"{word} {claims.qualifier(self.material)}".rstrip()
        if self.material.verdict == "unchecked":
            return "Unchecked"
        if self.repair and claims.is_worse(self.repair, self.file):
            return "Made worse by Fix"
        return {None: "Fails", "better": "Better, still fails"}.get(outcome, "Still fails")

    @property
    def is_changed(self) -> bool:
        return bool(self.repair and self.repair.is_changed)

    @property
    def needs_a_look(self) -> bool:
        return self.standing != "pass" or self.repair is not None

    @property
    def undrawn(self) -> list[str]:
        """The codes of its faults that the two sides' pictures cannot show."""
        faults = (f for f in self.material.findings if f.severity != "note" or f.is_ignored)
        codes = (f.code for f in faults if not f.loss or f.code in _UNDRAWN)
        return [code for code in dict.fromkeys(codes) if code != "MODEL_GAP"]

    @property
    def textures(self) -> list[str]:
        textures = self.file.sizes.textures if self.file.sizes else ()
        return [texture.name for texture in textures if self.material.name in texture.materials]

    @property
    def rank(self) -> tuple[Any, ...]:
        verdict, *rest = self.material.rank
        return verdict, self.standing != "caveat", self.repair is None, *rest


def cards_of(report: Report, fix: FixResult | None) -> list[Card]:
    repairs = {repair.name: repair for repair in fix.repairs} if fix else {}
    before = {m.name: m for m in fix.before.materials} if fix and fix.before else {}

    def link(file: FileResult, name: str) -> str:
        return fragment(material=name, **({"in": file.path} if len(report.files) > 1 else {}))

    cards = (
        Card(file, one, repairs.get(one.name), before.get(one.name), link(file, one.name))
        for file in report.files
        for one in file.materials
    )
    return sorted(cards, key=lambda card: card.rank)


def fragment(**state: str) -> str:
    """As page.js reads it."""
    return "#" + urlencode({key: printable(value) for key, value in state.items()})
