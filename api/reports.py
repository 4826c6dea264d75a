"""The report files that `verify` and `fix` write."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import BrdfError
from ..outputs import guarding, require_separate, stage_in, write_files
from ..repair.result import FixResult
from ..verify.result import Report
from .arguments import StrPath


class ReportFiles:
    """Where each form of a report should go: "json", "html" and "junit"."""

    def __init__(self, **paths: StrPath | None) -> None:
        self.paths = {form: Path(path) for form, path in paths.items() if path is not None}

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuses now, before the long work, what could not or must not be written after it."""
        require_separate(self.paths.values(), inputs)
        for path in self.paths.values():
            if path.suffix.lower() == ".blend":
                raise BrdfError(f"cannot write a report to {path}: that is a scene's name")
            with stage_in(path.parent):
                pass

    @contextmanager
    def guarding(self, inputs: Iterable[Path], outputs: Iterable[Path] = ()) -> Iterator[None]:
        """As `check`, and also against whatever the work in the block turns out to read."""
        with guarding([*outputs, *self.paths.values()], inputs):
            self.check([])
            yield

    def write(self, report: Report, fix: FixResult | None = None) -> None:
        files = {}
        for form, path in self.paths.items():
            render = importlib.import_module(f"..report.{form}", __package__).render
            files[path] = render(report, fix).encode(errors="replace")
        write_files(files)
