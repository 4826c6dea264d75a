"""What may be said of a result. Every form of a report, and the sidebar, takes its words from here.

Only a pass without caveats may be said to look the same.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Literal, get_args

from ..engines import engine_of
from ..repair.result import FixResult, MaterialRepair
from ..verify.options import DEFAULT_TOLERANCE
from ..verify.result import FileResult, MaterialResult
from .wording import counted, file_errors, number, percent, quoted, size

Caveat = Literal["ignored", "tolerance", "model_gap", "warnings"]
RepairOutcome = Literal["fixed", "better", "changed", "kept"]

CAVEATS: tuple[Caveat, ...] = get_args(Caveat)
"""From the gravest to the slightest."""

_WITH = {
    "ignored": "with ignored findings",
    "tolerance": "with a loss above the usual tolerance",
    "model_gap": "with a visible model gap",
    "warnings": "with warnings",
}
_NOISE = 0.05
"""Losses are shown to one decimal, so a smaller change is none."""


def caveats(material: MaterialResult) -> tuple[Caveat, ...]:
    """Why a material that passes may still look different."""
    if material.verdict != "pass":
        return ()
    is_ignored = any(finding.is_ignored for finding in material.findings)
    warnings = {finding.code for finding in material.findings if finding.severity == "warning"}
    holds = {
        "ignored": is_ignored,
        "tolerance": not is_ignored and (material.export_loss or 0) > DEFAULT_TOLERANCE,
        "model_gap": "MODEL_GAP" in warnings,
        "warnings": bool(warnings - {"MODEL_GAP"}),
    }
    return tuple(caveat for caveat in CAVEATS if holds[caveat])


def has_caveats(file: FileResult) -> bool:
    """Whether a file passes, but not without warnings or ignored findings."""
    own = any(found.severity == "warning" or found.is_ignored for found in file.findings)
    return file.verdict == "pass" and (own or any(map(caveats, file.materials)))


def qualifier(material: MaterialResult) -> str:
    """Such as "with warnings". Empty for a material without caveats."""
    return " and ".join(_WITH[caveat] for caveat in caveats(material))


def outcome_of(repair: MaterialRepair, check: FileResult) -> RepairOutcome:
    """Only what passes the final check is called fixed."""
    if not repair.is_changed:
        return "kept"
    if any(m.name == repair.name and m.verdict == "pass" for m in check.materials):
        return "fixed"
    return "better" if _gain(repair) > _NOISE else "changed"


def is_worse(repair: MaterialRepair, check: FileResult) -> bool:
    """Whether Fix itself has added to a failure, as it may to meet a budget."""
    return outcome_of(repair, check) == "changed" and _gain(repair) < -_NOISE


def _gain(repair: MaterialRepair) -> float:
    before, after = repair.loss_before, repair.loss_after
    return 0.0 if before is None or after is None else before - after


def count_fixed(fix: FixResult) -> int:
    return sum(outcome_of(repair, fix.check) == "fixed" for repair in fix.repairs)


def statement(
    material: MaterialResult, tolerance: float, target: str, repair: MaterialRepair | None = None
) -> str:
    """A material's verdict in a sentence or two."""
    place, loss = engine_of(target).label, number(material.export_loss)
    if material.verdict == "unchecked":
        if 0 < material.coverage < 0.995:
            return f"Only {percent(material.coverage)} of its surface could be checked."
        return "It could not be checked."
    but = f"It passes, {qualifier(material)}." if caveats(material) else ""
    if repair and repair.is_changed:
        change = f"its loss went from {number(repair.loss_before)} to {loss}."
        if material.verdict == "pass":
            return f"Repaired{' at export' * repair.at_export}: {change} {but}".rstrip()
        is_harmed = _gain(repair) < -_NOISE
        return f"{'Fix made it worse' if is_harmed else 'It still fails after Fix'}: {change}"
    if material.verdict == "pass":
        return but or f"It will look the same in {place}."
    if (material.export_loss or 0) > tolerance:
        return f"It will look different in {place}. Its loss is {loss}; up to {tolerance:g} passes."
    return "It will not export correctly."


def headline(files: Sequence[FileResult], target: str, fix: FixResult | None = None) -> str:
    """The whole result in one sentence, which claims no more than was checked."""
    materials = [material for file in files for material in file.materials]
    if any(material.verdict == "fail" for material in materials):
        return _failure(files, engine_of(target).label, fix)
    if file_errors(files):
        return "The export as a whole fails"
    if not materials and not any(file.error for file in files):
        return "No material was checked"
    if any(file.exit_status for file in files):
        return "Not everything could be checked"
    success = _success(files, engine_of(target).label)
    if fix and (fixed := count_fixed(fix)):
        return f"{counted(fixed, 'material')} fixed, and {success}"
    return success[0].upper() + success[1:]


def _failure(files: Sequence[FileResult], place: str, fix: FixResult | None) -> str:
    materials = [material for file in files for material in file.materials]
    failed = [material for material in materials if material.verdict == "fail"]
    noun = "chosen material" if any(file.scope.is_partial for file in files) else "material"
    worse = sum(is_worse(repair, fix.check) for repair in fix.repairs) if fix else 0
    is_visible = all(
        any(found.loss for found in material.findings if found.severity == "error")
        for material in failed
    )
    still = "still " * bool(fix and not worse)
    fate = f"{still}look different in" if is_visible else f"{still}not export correctly to"
    text = f"{len(failed)} of {counted(len(materials), noun)} will {fate} {place}"
    return text + f", and Fix made {worse} worse" * bool(worse)


def _success(files: Sequence[FileResult], place: str) -> str:
    scope, findings = files[0].scope, [found for file in files for found in file.findings]
    subject = "every material"
    if scope.materials is not None:
        subject = "every chosen material"
    elif any(found.code == "LEFT_OUT" for found in findings):
        subject = "every exported material"
    subject += " on the chosen objects" * (scope.objects is not None)

    reserves = _caveat_counts([material for file in files for material in file.materials])
    if ignored := sum(found.is_ignored for found in findings):
        reserves.append(f"the export with {counted(ignored, 'ignored finding')}")
    if warnings := sum(found.severity == "warning" for found in findings):
        reserves.append(f"the export with {counted(warnings, 'warning')}")

    if scope.against:
        claim = f'passes in "{PureWindowsPath(scope.against).name}"'  # which takes either slash
    elif reserves or not all(file.path.lower().endswith(".blend") for file in files):
        claim = "passes"
    else:
        claim = "survives export"
    claim += f" for {place}" * (place != "glTF")
    claim += " with the given export options" * bool(scope.export_options)
    return f"{subject} {claim}" + f", but {', '.join(reserves)}" * bool(reserves)


def _caveat_counts(materials: Sequence[MaterialResult]) -> list[str]:
    counts = Counter(caveat for material in materials for caveat in caveats(material))
    return [f"{counts[caveat]} {_WITH[caveat]}" for caveat in CAVEATS if counts[caveat]]


def summary(files: Sequence[FileResult]) -> str:
    """The counts behind the headline."""
    materials = [material for file in files for material in file.materials]
    counts = Counter(material.verdict for material in materials)
    text = "0 materials"
    if materials:
        reserves = ", ".join(_caveat_counts(materials))
        passed = f"{counts['pass']} passed" + f" ({reserves})" * bool(reserves)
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


def conditions(file: FileResult) -> Iterator[str]:
    """Sentences on what the check of a file was limited to."""
    scope = file.scope
    if scope.against:
        yield f'Checked what "{scope.against}" has lost of it.'
    for noun, names in (("material", scope.materials), ("object", scope.objects)):
        if names is not None:
            yield f"Checked only the {noun}{'s' * (len(names) != 1)} {quoted(names)}."
    if scope.export_options:
        given = ", ".join(f"{name}={value}" for name, value in scope.export_options)
        yield f"Exported with {given}."


def changes(fix: FixResult) -> Iterator[str]:
    """Sentences on what Fix did to the file as a whole, and on what that cost."""
    yield from fix.changes
    before, after = fix.before and fix.before.sizes, fix.check.sizes
    if before and after:
        was, now = size(before.bytes), size(after.bytes)
        yield f"The stock export is {was}, and the repaired file {now}."
