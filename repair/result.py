"""What a repair did. Plain data, which crosses from the background Blender to its caller."""

from dataclasses import dataclass

from ..verify.result import FileResult


@dataclass(frozen=True)
class MaterialRepair:
    name: str
    """The original material's `name_full`."""
    applied: bool
    loss_before: float | None
    loss_after: float | None
    """The loss between the original material and the export of the repaired one."""
    texture_bytes: int
    steps: tuple[str, ...]
    """What was done, what remains, or why nothing could be done, in sentences."""
    at_export: bool = False
    """The scene cannot carry all of the repair, and so each export makes it."""


@dataclass(frozen=True)
class FixResult:
    repairs: tuple[MaterialRepair, ...]
    """One for each material that failed or was changed."""
    check: FileResult
    """The final check: the original materials against the repaired export."""
    before: FileResult | None = None
    """The check of the export before its repair."""
