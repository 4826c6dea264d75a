"""What Warn, Block and Fix do with the file that the exporter has written."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import bpy

from ..api.fix import fix_job
from ..errors import BrdfError
from ..operators.export import Messages
from ..repair.into_scene.marks import marked_materials
from ..repair.options import FixOptions
from ..repair.result import FixResult
from ..report.claims import count_fixed
from ..report.wording import counted, some_of
from ..session import background, commands, settings
from ..session.snapshot import Snapshot
from ..session.tasks import Task, part
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, MaterialResult
from .stage import StagedExport


@dataclass
class Export:
    mode: str
    target: Path
    options: VerifyOptions
    stage: StagedExport | None
    """Where the file waits, unless it has gone straight to its target."""

    def conclude(self, exported: Snapshot | None = None) -> Task[Messages]:
        """Raises a BrdfError that says why, if it writes no file.

        A task that will not start at once needs to know the scene as it was `exported`.
        """
        try:
            if exported and exported != Snapshot.now():
                raise BrdfError("the scene has changed since it was exported")
            return (yield from self._judge(is_exact=not exported))
        except BrdfError as error:
            if self.mode != "WARN":
                raise BrdfError(f"glTF BRDF did not write {self.target.name}: {error}") from error
            if self.stage:
                self.stage.deliver()
            return [("WARNING", f"glTF BRDF: {self.target.name} is not checked: {error}")]
        finally:
            if self.stage:
                self.stage.close()

    def _judge(self, is_exact: bool) -> Task[Messages]:
        fix = self._fix_options()
        checking = commands.verify(self.options, is_exact=is_exact)
        file = yield from part(checking, 0, 0.3 if self.mode == "FIX" else 1)
        names, messages = self._to_repair(file, fix), []
        if self.mode == "BLOCK":
            _refuse_failures(file, but=names or ())
        if self.stage and names != ():
            fixed = yield from part(self._repair(self.stage, names, fix), 0.3, 1)
            file = _after(fixed.check, file, names)
            count = count_fixed(fixed)
            messages = [("INFO", f"{counted(count, 'material')} repaired")] if count else []
        elif self.stage:
            self.stage.deliver()
        fate = "will look different" if names == () else "will still look different"
        messages += [("WARNING", text) for text in _complaints(file, fate) + _unchecked(file)]
        return [(level, f"glTF BRDF: {self.target.name}: {text}") for level, text in messages]

    def _fix_options(self) -> FixOptions:
        """A budget is Fix's promise. The other modes only complete what the scene has asked for."""
        chosen = settings.of(bpy.context.scene)
        return chosen.fix_options() if self.mode == "FIX" else chosen.fix_options(budget=None)

    def _to_repair(self, file: FileResult, fix: FixOptions) -> tuple[str, ...] | None:
        """The materials to repair, or None for the file as a whole."""
        if self.options.export_options.get("export_image_format") == "NONE":
            return ()  # A repair would add the images that the user has left out.
        failing = tuple(one.name for one in file.materials if one.verdict == "fail")
        if self.mode != "FIX":
            return tuple(name for name in failing if name in marked_materials())
        findings = [*file.findings, *(f for one in file.materials for f in one.findings)]
        is_mendable = any(one.calls_for_fix for one in findings)
        return None if failing or is_mendable or fix.budget else ()

    def _repair(
        self, stage: StagedExport, names: tuple[str, ...] | None, fix: FixOptions
    ) -> Task[FixResult]:
        output = stage.repaired if self.mode == "BLOCK" else self.target
        options = replace(self.options, materials=names)
        fixed = yield from background.on_open_file(fix_job, output, options, fix)
        if self.mode == "BLOCK":
            _refuse_failures(fixed.check)
        stage.deliver_repaired()
        return fixed


def _after(repaired: FileResult, first: FileResult, names: tuple[str, ...] | None) -> FileResult:
    untouched = [] if names is None else [one for one in first.materials if one.name not in names]
    return replace(repaired, materials=(*repaired.materials, *untouched))


def _refuse_failures(file: FileResult, but: Iterable[str] = ()) -> None:
    others = tuple(one for one in file.materials if one.name not in but)
    if complaints := _complaints(replace(file, materials=others), "would look different"):
        raise BrdfError("; ".join(complaints))


def _complaints(file: FileResult, fate: str) -> list[str]:
    failing = [one for one in file.materials if one.verdict == "fail"]
    errors = [
        f"{one.message} {one.remedy}".removesuffix(".")
        for one in file.findings
        if one.severity == "error"
    ]
    return ([_describe(failing, fate)] if failing else []) + errors


def _unchecked(file: FileResult) -> list[str]:
    found = [one for one in file.materials if one.verdict == "unchecked"]
    return [_describe(found, "could not be checked")] if found else []


def _describe(found: list[MaterialResult], fate: str) -> str:
    names = some_of([_with_inputs(material) for material in found])
    return f"{counted(len(found), 'material')} {fate}: {names}"


def _with_inputs(material: MaterialResult) -> str:
    inputs = dict.fromkeys(f.input for f in material.findings if f.severity == "error")
    return f"{material.name} ({', '.join(inputs)})" if inputs else material.name
