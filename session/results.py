"""The results that the sidebar shows, and whether they still describe their materials.

They are kept by name and outside the file, so that undo cannot leave a dangling reference and
checking changes no data.
"""

import time
from dataclasses import dataclass, field, replace

import bpy
from bpy.app.handlers import persistent

from ..repair.originals import original_of
from ..repair.result import MaterialRepair
from ..verify.options import VerifyOptions
from ..verify.result import MaterialResult, Verdict
from . import materials, settings
from .fingerprint import fingerprint, strokes

_REMEMBERED = 3
_SLICE_SECONDS = 0.02
_VERDICT_ORDER = ("fail", "unchecked", "pass")


@dataclass(frozen=True)
class Check:
    result: MaterialResult
    options: VerifyOptions
    repair: MaterialRepair | None = None


@dataclass
class Entry:
    """One material's line in the list."""

    check: Check
    stale: bool = False
    repaired: bool = False
    history: dict[int, Check] = field(default_factory=dict)
    """Its last few checks by fingerprint, so that Undo and Restore bring back the right one."""


entries: dict[str, Entry] = {}
_suspects: set[str] = set()


def fingerprints(keys: set[str] | None = None) -> dict[str, int]:
    """The present state of the materials with these keys, or of all that are used."""
    return {
        key: _state(family)
        for key, family in materials.by_key().items()
        if (family[0].users if keys is None else key in keys)
    }


def store(checks: list[Check], states: dict[str, int], *, whole_scene: bool) -> None:
    """Lists checks that were made when the materials' fingerprints were `states`."""
    keys = {material.name_full: materials.key_of(material) for material in bpy.data.materials}
    worst_last = sorted(checks, key=_rank, reverse=True)
    fresh = {keys.get(check.result.name, check.result.name): check for check in worst_last}
    if whole_scene:
        for key in entries.keys() - fresh.keys():
            del entries[key]
    for key, check in fresh.items():
        entry = entries.setdefault(key, Entry(check))
        check = entry.check = _with_pictures(check, entry.history.get(states.get(key, 0)))
        older = [item for item in entry.history.items() if item[0] != states.get(key)]
        entry.history = dict([*older, (states.get(key, 0), check)][-_REMEMBERED:])
    # The choice stays with a material that was repaired. Otherwise it goes to the worst.
    chosen = active_key()
    if not (chosen and chosen in fresh and fresh[chosen].repair):
        chosen = next(reversed(fresh), None)
    _list_rows(chosen)
    review(set(fresh))


def _with_pictures(check: Check, earlier: Check | None) -> Check:
    """An export's check draws nothing, but an earlier check that agrees with it may have."""
    new, old = check.result, earlier and earlier.result
    if new.pictures or not old or old.export_loss != new.export_loss:
        return check
    return replace(check, result=replace(new, pictures=old.pictures, loss_maps=old.loss_maps))


def _list_rows(chosen: str | None) -> None:
    state = settings.sidebar()
    order = sorted(entries, key=lambda key: _rank(entries[key].check))
    state.rows.clear()
    for key in order:
        state.rows.add().name = key
    state.active_row = order.index(chosen) if chosen else 0


def tally(verdicts: list[Verdict]) -> str:
    """Such as "2 fail, 5 pass"."""
    counts = [f"{verdicts.count(name)} {name}" for name in _VERDICT_ORDER if name in verdicts]
    return ", ".join(counts) or "No materials would be exported"


def active_key() -> str | None:
    state = settings.sidebar()
    key = state.rows[state.active_row].name if 0 <= state.active_row < len(state.rows) else None
    return key if key in entries else None


def active() -> Entry | None:
    return entries.get(active_key() or "")


def review(keys: set[str]) -> None:
    """Finds out which of these entries are stale. In a window, a few at a time."""
    _suspects.update(keys)
    if _suspects and _review_some() is not None and not bpy.app.timers.is_registered(_review_some):
        bpy.app.timers.register(_review_some)


def _review_some() -> float | None:
    families = materials.by_key()
    deadline = time.monotonic() + _SLICE_SECONDS
    reordered = False
    while _suspects and (bpy.app.background or time.monotonic() < deadline):
        key = _suspects.pop()
        if entry := entries.get(key):
            family = families.get(key, [])
            check = entry.history.get(_state(family))
            reordered |= check is not None and check is not entry.check
            entry.check, entry.stale = check or entry.check, check is None
            entry.repaired = any(map(original_of, family))
    if reordered:
        _list_rows(active_key())
    settings.redraw()
    return _SLICE_SECONDS if _suspects else None


def _state(family: list[bpy.types.Material]) -> int:
    return hash(tuple(map(fingerprint, family)))


def _rank(check: Check) -> tuple[int, float, str]:
    result = check.result
    return _VERDICT_ORDER.index(result.verdict), -(result.export_loss or 0), result.name


@persistent
def _on_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    changed: set[str] = set()
    for update in depsgraph.updates:
        data = update.id.original
        if isinstance(data, bpy.types.Image) and data.is_dirty:
            strokes[data.name_full] += 1
        elif isinstance(data, bpy.types.Material) and entries:
            key = materials.key_of(data)
            changed |= {key} if key in entries else entries.keys()  # It may have been renamed.
    review(changed)


@persistent
def _on_undo(*_: object) -> None:
    review(set(entries))


@persistent
def _forget(*_: object) -> None:
    entries.clear()
    strokes.clear()
    settings.sidebar().rows.clear()


_HANDLERS = (
    (bpy.app.handlers.depsgraph_update_post, _on_update),
    (bpy.app.handlers.undo_post, _on_undo),
    (bpy.app.handlers.redo_post, _on_undo),
    (bpy.app.handlers.load_post, _forget),
)


def register() -> None:
    for handlers, handler in _HANDLERS:
        handlers.append(handler)


def unregister() -> None:
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    if bpy.app.timers.is_registered(_review_some):
        bpy.app.timers.unregister(_review_some)
    _forget()
