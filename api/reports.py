"""The report files that `verify` and `fix` write."""

import importlib
from collections.abc import Iterable
from pathlib import Path

from ..errors import BrdfError
from ..outputs import staged, write_text
from ..repair.result import FixResult
from ..verify.result import Report
from .arguments import StrPath, require_separate


class ReportFiles:
    """Where each form of a report should go: "json", "html" and "junit"."""

    def __init__(self, **paths: StrPath | None) -> None:
        self.paths = {form: Path(path) for form, path in paths.items() if path is not None}

    def check(self, inputs: Iterable[Path], outputs: Iterable[Path] = ()) -> None:
        """Refuses now, before the long work, what could not or must not be written after it."""
        require_separate([*outputs, *self.paths.values()], inputs)
        for path in self.paths.values():
            if path.suffix.lower() == ".blend":
                raise BrdfError(f"cannot write a report to {path}: that is a scene's name")
            with staged(path.parent):
                pass

    def write(self, report: Report, fix: FixResult | None = None) -> None:
        for form, path in self.paths.items():
            render = importlib.import_module(f"..report.{form}", __package__).render
            write_text(path, render(report, fix))
