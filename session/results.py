"""The results that the sidebar shows, and whether they still describe the scene.

They are kept by name and outside the file, so that undo cannot leave a dangling reference and
checking changes no data.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

import bpy

from ..repair.into_scene.marks import is_marked, original_of
from ..repair.result import MaterialRepair
from ..report.claims import caveats
from ..verify.explain.codes import finding, listed
from ..verify.options import VerifyOptions
from ..verify.result import VERDICTS, FileResult, Finding, MaterialResult
from . import materials, settings, watch
from .snapshot import Snapshot, of_family

_REMEMBERED = 3
_SETTLE_SECONDS = 0.1
_SLICE_SECONDS = 0.02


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
    repaired_at_export: bool = False
    history: dict[int | None, Check] = field(default_factory=dict)
    """Its last few checks by fingerprint, so that Undo and Restore bring back the right one."""
    placeholder: MaterialResult | None = None
    """An earlier result, whose pictures stay on show while new ones are being drawn."""

    @property
    def drawn(self) -> MaterialResult:
        """The result whose pictures and loss maps are shown."""
        own = self.check.result
        return own if own.pictures else self.placeholder or own

    def record(self, check: Check, state: int | None) -> None:
        self.check, self.stale = check, False
        self.history.pop(state, None)
        self.history = dict([*self.history.items(), (state, check)][-_REMEMBERED:])


@dataclass
class FileEntry:
    """What was last found about the export as a whole."""

    findings: tuple[Finding, ...] = ()
    layout: int | None = None
    stale: bool = False


entries: dict[str, Entry] = {}
on_file = FileEntry()
_suspects: list[str] = []


def store(
    file: FileResult,
    options: VerifyOptions,
    snapshot: Snapshot,
    repairs: Iterable[MaterialRepair] = (),
) -> None:
    """Lists what was found when the scene was as in `snapshot`."""
    keys = {material.name_full: materials.key_of(material) for material in bpy.data.materials}
    repair_of = {repair.name: repair for repair in repairs}
    fresh = {
        keys.get(result.name, result.name): Check(result, options, repair_of.get(result.name))
        for result in sorted(file.materials, key=lambda result: result.rank, reverse=True)
    }
    if options.materials is None and options.objects is None and not options.against:
        for key in entries.keys() - fresh.keys():
            del entries[key]
    for key, check in fresh.items():
        entry, state = entries.setdefault(key, Entry(check)), snapshot.materials.get(key)
        earlier = entry.history.get(state)
        if options.objects is not None and (others := _other_wearers(key, options.objects)):
            check = _beside(check, earlier, others)
        entry.record(_completed(check, earlier), state)
    on_file.findings, on_file.layout, on_file.stale = file.findings, snapshot.layout, False
    # The choice stays with a material that was repaired. Otherwise it goes to the worst.
    chosen = active_key()
    if not (chosen and chosen in fresh and fresh[chosen].repair):
        chosen = next(reversed(fresh), chosen)
    choose(chosen)
    _suspect_all()
    _review_some()


def _other_wearers(key: str, checked: Collection[str]) -> list[str]:
    state, family = watch.quick_state({}), materials.by_key().get(key, [])
    wearers = {obj for material in family for obj in state.wearers(material) if obj.users_scene}
    return sorted({obj.name_full for obj in wearers}.difference(checked))


def _beside(partial: Check, earlier: Check | None, others: list[str]) -> Check:
    """A row speaks for the whole material, and a pass on some objects says nothing of `others`."""
    if partial.result.verdict != "pass":
        is_known = earlier and earlier.result.rank < partial.result.rank
        return earlier if earlier and is_known else partial
    if earlier and (earlier.result.complete or earlier.result.verdict == "fail"):
        return earlier
    message = f"it passes on the selection, and was not checked on {listed(others)}."
    findings = (finding("LEFT_OUT", "note", message), *partial.result.findings)
    return replace(partial, result=replace(partial.result, complete=False, findings=findings))


def _completed(check: Check, earlier: Check | None) -> Check:
    """An export's check draws nothing, but an earlier check that agrees with it may have."""
    new, old = check.result, earlier and earlier.result
    if new.pictures or not old or old.export_loss != new.export_loss:
        return check
    return replace(check, result=replace(new, pictures=old.pictures, loss_maps=old.loss_maps))


def accept(key: str | None, code: str, snapshot: Snapshot) -> None:
    """What ignoring a code on a material, or on the scene, does is known without measuring."""

    def accepted(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        return tuple(f.ignored() if f.code == code else f for f in findings)

    for name, entry in entries.items():
        if key in (None, name) and not entry.stale:
            result = replace(entry.check.result, findings=accepted(entry.check.result.findings))
            if result.is_cut_short and result.verdict == "pass":  # there may be more to find
                message = "its check ended at a failure that is now ignored. Verify it again."
                findings = (finding("CUT_SHORT", "warning", message), *result.findings)
                result = replace(result, complete=False, findings=findings)
            entry.record(replace(entry.check, result=result), snapshot.materials.get(name))
    if key is None and not on_file.stale:
        on_file.findings, on_file.layout = accepted(on_file.findings), snapshot.layout
    choose(active_key())


def is_unfinished(key: str) -> bool:
    """Whether a material's check ended at a failure that has since been ignored."""
    found = entries[key].check.result.findings if key in entries else ()
    return any(one.code == "CUT_SHORT" and one.severity == "warning" for one in found)


def choose(key: str | None) -> None:
    """Lists the entries, worst first, with this one chosen."""
    state = settings.sidebar()
    order = sorted(entries, key=lambda key: entries[key].check.result.rank)
    state.rows.clear()
    for name in order:
        state.rows.add().name = name
    state.active_row = order.index(key) if key and key in entries else 0


def tally(found: Iterable[MaterialResult]) -> str:
    """Such as "2 fail, 5 pass (1 with caveats)"."""
    found = list(found)
    verdicts, qualified = [result.verdict for result in found], sum(map(bool, map(caveats, found)))
    counts = [f"{verdicts.count(name)} {name}" for name in VERDICTS if name in verdicts]
    text = ", ".join(counts) + f" ({qualified} with caveats)" * bool(qualified)
    return text or "No materials would be exported"


def active_key() -> str | None:
    state = settings.sidebar()
    key = state.rows[state.active_row].name if 0 <= state.active_row < len(state.rows) else None
    return key if key in entries else None


def active() -> Entry | None:
    return entries.get(active_key() or "")


def review() -> None:
    """Finds out now which entries are stale. A window does that by itself, a few at a time."""
    bpy.context.view_layer.update()
    _suspects[:] = entries
    while _review_some():
        pass


def _suspect_all() -> None:
    if not (entries or on_file.findings):
        return
    _suspects[:] = sorted(entries, key=(active_key() or "").__eq__)  # The last is taken first.
    _stop_reviewing()  # It waits for a drag to end.
    bpy.app.timers.register(_review_some, first_interval=_SETTLE_SECONDS)


def _review_some() -> float | None:
    state, families = watch.quick_state({}), materials.by_key()
    deadline = time.monotonic() + _SLICE_SECONDS
    is_reordered = False
    while _suspects and time.monotonic() < deadline:
        key = _suspects.pop()
        if entry := entries.get(key):
            family = families.get(key, [])
            check = entry.history.get(of_family(family, state) if family else None)
            is_reordered |= check is not None and check is not entry.check
            entry.check, entry.stale = check or entry.check, check is None
            entry.repaired = any(map(original_of, family))
            entry.repaired_at_export = any(map(is_marked, family))
    if on_file.findings and not _suspects:
        on_file.stale = on_file.layout != state.of_layout.value
    if is_reordered:
        choose(active_key())
    settings.redraw()
    return _SLICE_SECONDS if _suspects else None


def _stop_reviewing() -> None:
    if bpy.app.timers.is_registered(_review_some):
        bpy.app.timers.unregister(_review_some)


def _forget() -> None:
    _stop_reviewing()
    entries.clear()
    on_file.findings = ()
    settings.sidebar().rows.clear()


watch.on_edit.append(_suspect_all)
watch.on_load.append(_forget)
