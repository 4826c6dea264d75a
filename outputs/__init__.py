"""The one way in which commands write: whole or not at all, and never over what they read."""

from .guard import guarding, identities, note_inputs, require_separate
from .names import file_stems, require_utf8
from .staging import files_under, move_all, stage_in, staged, write_files

__all__ = [
    "file_stems",
    "files_under",
    "guarding",
    "identities",
    "move_all",
    "note_inputs",
    "require_separate",
    "require_utf8",
    "stage_in",
    "staged",
    "write_files",
]
