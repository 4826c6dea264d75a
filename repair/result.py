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
    is_recoded: bool = False
    """Images that it was exported with are encoded anew, for a budget or in another format."""

    @property
    def is_changed(self) -> bool:
        return self.applied or self.is_recoded


@dataclass(frozen=True)
class FixResult:
    repairs: tuple[MaterialRepair, ...]
    """One for each material that failed or was changed."""
    check: FileResult
    """The final check: the original materials against the repaired export."""
    before: FileResult | None = None
    """The check of the export before its repair. Its sizes and its picture are those of the stock
    export, even where Fix had to export again."""
    changes: tuple[str, ...] = ()
    """What was done beyond materials, in sentences."""
    has_applied_modifiers: bool = False
    """The materials were checked, before and after, on meshes that the stock export lacks."""
    output: str | None = None
    """The file that was written. None for a repair of the open scene."""
