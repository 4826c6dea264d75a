"""Notices a library that has been saved again since the open file loaded it.

A background Blender links it afresh, and so would check other materials than the artist sees.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import bpy

from ..errors import BrdfError


class _Loaded(NamedTuple):
    stamps: list[Any]
    blocks: set[int]
    """A reload gives every block another `session_uid`. Nothing else tells of one."""


_loaded: dict[int, _Loaded] = {}


def note_loaded() -> list[str]:
    """Call it whenever some may have been loaded. It names those that are out of date."""
    if not bpy.data.libraries:
        return []
    from .fingerprint.blocks import stamps

    linked = defaultdict(set)
    for block in bpy.data.user_map():
        if block.library and not block.library.packed_file:
            linked[block.library].add(block.session_uid)
    outdated = []
    for library, blocks in linked.items():
        known, now = _loaded.get(library.session_uid), stamps(library)
        then = known.stamps if known and known.blocks & blocks else now
        _loaded[library.session_uid] = _Loaded(then, blocks)
        if then != now:
            outdated.append(library.name)
    return outdated


def require_current() -> None:
    if outdated := note_loaded():
        raise BrdfError(
            f'"{min(outdated)}" has changed on disk since it was linked: reload it in the Outliner'
        )
