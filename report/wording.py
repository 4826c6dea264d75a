"""The words and numbers that every form of a report shares."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from ..engines import engine_of
from ..repair.result import FixResult, MaterialRepair
from ..verify.result import FileResult, Finding, MaterialResult, Sizes

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NAMED = 5

RepairOutcome = Literal["fixed", "better", "changed", "kept"]


def printable(text: str) -> str:
    """Without control characters, and without what UTF-8 or XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def number(loss: float | None) -> str:
    return "unknown" if loss is None else f"{loss:.1f}"


def percent(share: float) -> str:
    return f"{100 * share:.0f} %" if share >= 0.0995 else f"{100 * share:.2g} %"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def density(texels_per_metre: float | None) -> str:
    if texels_per_metre is None:
        return "unknown"
    return f"{texels_per_metre:,.0f}" if texels_per_metre >= 10 else f"{texels_per_metre:.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def describe(finding: Finding) -> str:
    """A material's finding in one sentence, without its remedy."""
    return f"{finding.input}: {finding.message}"


def sentence(finding: Finding) -> str:
    """The same for a finding about the whole file, which has no input."""
    return finding.message[:1].upper() + finding.message[1:]


def target_title(target: str) -> str:
    return engine_of(target).title


def has_visible_gap(material: MaterialResult) -> bool:
    """Such a material passes, but nothing may say that it will look the same."""
    return any(finding.code == "MODEL_GAP" for finding in material.findings)


def file_errors(files: Iterable[FileResult]) -> int:
    return sum(finding.severity == "error" for file in files for finding in file.findings)


def summary(files: Sequence[FileResult]) -> str:
    materials = [material for file in files for material in file.materials]
    counts = Counter(material.verdict for material in materials)
    text = "No material was checked"
    if materials:
        gaps = sum(m.verdict == "pass" and has_visible_gap(m) for m in materials)
        passed = f"{counts['pass']} passed" + f" ({gaps} with a visible model gap)" * bool(gaps)
        text = f"{counted(len(materials), 'material')}: {passed}, {counts['fail']} failed"
    if counts["unchecked"]:
        text += f", {counts['unchecked']} unchecked"
    if errors := file_errors(files):
        text += f"; {counted(errors, 'error')} in the export as a whole"
    if materials and (empty := sum(not (file.error or file.materials) for file in files)):
        text += f"; {counted(empty, 'file')} had no material to check"
    if broken := sum(bool(file.error) for file in files):
        text += f"; {counted(broken, 'file')} could not be checked"
    return text


def totals(sizes: Sizes) -> str:
    text = f"{size(sizes.bytes)}, {counted(sizes.triangles, 'triangle')}"
    if not sizes.textures:
        return f"{text}, no textures"
    textures = f"{counted(len(sizes.textures), 'texture')} of {size(sizes.texture_bytes)}"
    return f"{text}, {textures} ({size(sizes.gpu_bytes)} on the GPU)"


def count_fixed(fix: FixResult) -> int:
    return sum(outcome_of(repair, fix.check) == "fixed" for repair in fix.repairs)


def outcome_of(repair: MaterialRepair, check: FileResult) -> RepairOutcome:
    """Only what passes the final check is called fixed."""
    if not repair.applied:
        return "kept"
    if any(m.name == repair.name and m.verdict == "pass" for m in check.materials):
        return "fixed"
    before, after = repair.loss_before, repair.loss_after
    return "better" if before and after is not None and after < before - 0.05 else "changed"
