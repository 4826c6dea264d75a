"""Verify, Fix, Restore and Ignore, on the open file. Each leaves its result in the sidebar."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import bpy

from ..errors import BrdfError
from ..repair.into_scene import is_repaired
from ..repair.options import FixOptions
from ..repair.result import FixResult
from ..verify.explain.codes import without_fix
from ..verify.options import VerifyOptions, ignored_on
from ..verify.result import FileResult
from . import background, materials, results, watch
from .snapshot import Snapshot
from .tasks import Step, Task, part

_PLANNING_SHARE = 0.9


def warm_up_for_a_first_check() -> None:
    """A later one may need no worker at all."""
    if not results.entries:
        background.warm_up()


def verify(options: VerifyOptions, *, is_exact: bool = True) -> Task[FileResult]:
    """Unless it `is_exact`, it trusts Blender to have reported every change."""
    warm_up_for_a_first_check()
    from . import memory

    state = (watch.exact_state if is_exact else watch.quick_state)(options.export_options)
    snapshot = Snapshot.now()
    file = _for_the_window((yield from memory.check(options, state)))
    results.store(file, options, snapshot)
    return file


def fix(options: VerifyOptions, repairing: FixOptions) -> Task[FixResult]:
    background.warm_up()
    from ..repair.into_scene.applying import apply
    from ..repair.into_scene.job import fix_scene_job

    watch.exact_state({})
    before = Snapshot.now()
    planning = background.on_open_file(fix_scene_job, options, repairing)
    fixed, additions = yield from part(planning, 0, _PLANNING_SHARE)

    fixed = replace(fixed, check=_for_the_window(fixed.check))

    now = Snapshot.now()
    unchanged = {key for key, state in before.materials.items() if now.materials.get(key) == state}
    for repair in fixed.repairs:
        material = materials.named(repair.name)
        if repair.applied and not (material and materials.key_of(material) in unchanged):
            raise BrdfError(f'"{repair.name}" changed while it was being fixed: press Fix again')
    with _object_mode(), closing(apply(additions)) as steps:
        for share in steps:
            yield Step(_PLANNING_SHARE + share * (1 - _PLANNING_SHARE), "Applying the repairs")

    state = watch.exact_state({})
    for material in list(bpy.data.materials):  # Reading hundreds at once would be felt.
        state.of_material(material)
        yield Step(1.0, "Applying the repairs")
    # The result describes the scene as it is now, but for what the user has edited meanwhile.
    after = Snapshot.now()
    edited = {key: then for key, then in before.materials.items() if key not in unchanged}
    after = replace(after, materials=after.materials | edited)
    results.store(fixed.check, options, after, fixed.repairs)
    return fixed


def restore(name: str) -> list[str] | None:
    """Takes back one material's repair, or all if the name is empty.

    Returns the names of the repairs that the user has edited, which are kept, or None if there was
    no repair.
    """
    from ..repair.into_scene import restoring

    repaired = [
        material
        for material in bpy.data.materials
        if is_repaired(material) and name in ("", material.name_full, materials.key_of(material))
    ]
    if not repaired:
        return None
    with _object_mode():
        kept = restoring.restore(repaired)
    watch.exact_state({})
    watch.note_edit()
    return kept


def ignore(key: str | None, code: str, is_ignored: bool) -> None:
    """Accepts a kind of finding on a material, or with no key on the scene, or takes that back."""
    results.review()
    # The original and its repairs alike, so that the choice outlasts Fix and Restore.
    owners: list[Any] = materials.by_key()[key] if key else [bpy.context.scene]
    if not (editable := [owner for owner in owners if owner.is_editable]):
        raise BrdfError(f'"{owners[0].name}" is linked: ignore the finding in its own file')
    for owner in editable:
        codes = ignored_on(owner) | {code} if is_ignored else ignored_on(owner) - {code}
        materials.store_ignored(owner, codes)
    watch.exact_state({})
    if is_ignored:
        results.accept(key, code, Snapshot.now())
    watch.note_edit()


def go_to_frame(frame: int) -> None:
    """What was measured over all frames holds at this one too."""
    results.review()
    timed = {
        k: e for k, e in results.entries.items() if e.check.result.frame is not None and not e.stale
    }
    bpy.context.scene.frame_set(frame)
    watch.exact_state({})
    snapshot = Snapshot.now()
    for key, entry in timed.items():
        entry.record(entry.check, snapshot.materials.get(key))
    watch.note_edit()


def _for_the_window(file: FileResult) -> FileResult:
    """Only the command line's Fix may export with other settings than the user's."""
    findings = (without_fix(f) if f.code.startswith("MODIFIER") else f for f in file.findings)
    return replace(file, findings=tuple(findings))


@contextmanager
def _object_mode() -> Iterator[None]:
    """Other modes keep their own copy of the mesh, and an undo history of that alone."""
    active = bpy.context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    if mode == "OBJECT":
        yield
        return
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
        bpy.ops.ed.undo_push(message="Change Materials")
    finally:
        bpy.ops.object.mode_set(mode=mode)
