"""While Live is on, checks the active material again shortly after each edit."""

import time
from dataclasses import replace

import bpy

from ..errors import BrdfError
from ..verify.options import VerifyOptions
from . import commands, foreground, materials, results, settings, watch
from .snapshot import of_family
from .tasks import POLL_SECONDS, Run, Step, Task

_SETTLE_SECONDS = 0.1
_DRAGS = ("TRANSFORM_OT_", "PAINT_OT_", "SCULPT_OT_")

problem = ""
"""Why the last check could not be made."""

_run: Run | None = None
_edited_at: float | None = None
_followed: str | None = None


def is_busy() -> bool:
    return _run is not None


def tick() -> float | None:
    """The timer. A check that an edit overtakes runs to its end, which keeps the worker warm."""
    global _edited_at, _run, problem
    if not settings.sidebar().live:
        _stop()
        return None
    try:
        if not _run and _is_due():
            _edited_at, _run = None, _start()
            settings.redraw()
        if _run and _run.advance():
            _run, problem = None, ""
            settings.redraw()
    except BrdfError as error:
        _run, problem = None, str(error)
        settings.redraw()
    return POLL_SECONDS if _run or _edited_at else _SETTLE_SECONDS


def _is_due() -> bool:
    windows = bpy.context.window_manager.windows
    if foreground.run or any(
        o.bl_idname.startswith(_DRAGS) for w in windows for o in w.modal_operators
    ):
        return False
    if _edited_at is None:
        return _active_key() != _followed
    return time.monotonic() - _edited_at > _SETTLE_SECONDS


def _start() -> Run | None:
    global _followed
    key, is_new = _active_key(), _active_key() != _followed
    _followed = key
    if not (key and (material := materials.active())):
        return None
    entry = results.entries.get(key)
    if entry and is_new:
        results.choose(key)
    known = entry and entry.history.get(of_family(materials.by_key()[key], watch.quick_state({})))
    if known and (known.options.pictures or known.result.pictures):
        return None
    options = settings.of(bpy.context.scene).verify_options(materials=materials.names_for(material))
    return Run(_check(options, entry))


def _check(options: VerifyOptions, entry: results.Entry | None) -> Task[None]:
    """The verdict comes first, since its pictures take several times as long."""
    if entry:
        entry.placeholder = entry.drawn
    try:
        yield from commands.verify(options, is_exact=False)
        yield Step(0.0, "Drawing pictures", is_waiting=True)  # once the window has been redrawn
        yield from commands.verify(replace(options, pictures=True), is_exact=False)
    finally:
        if entry:
            entry.placeholder = None


def _active_key() -> str | None:
    material = materials.active()
    return materials.key_of(material) if material else None


def _on_edit() -> None:
    global _edited_at
    _edited_at = time.monotonic()
    if settings.sidebar().live and not bpy.app.timers.is_registered(tick):
        bpy.app.timers.register(tick)


def _stop() -> None:
    global _run, _followed, problem
    if _run:
        _run.close()
    _run, _followed, problem = None, None, ""


def register() -> None:
    watch.on_edit.append(_on_edit)
    watch.on_load.append(_stop)


def unregister() -> None:
    watch.on_edit.remove(_on_edit)
    watch.on_load.remove(_stop)
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    _stop()
