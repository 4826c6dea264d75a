"""A few objects of the open file, which a worker can check as if it had the whole scene."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import bpy

from ..api.verify import verify_job
from ..blendfile import open_blend
from ..errors import BrdfError
from ..exporter import variants
from ..nodes.color_spaces import to_rec709
from ..progress import Progress, silent
from ..verify.options import VerifyOptions, ignored_on
from ..verify.result import FileResult
from ..worker import Job
from . import background
from .fingerprint.scene import VIEW_SETTINGS, SceneState
from .tasks import Task

_FILTERS = ("use_selection", "use_active_collection", "collection")
_SCENE_SETTINGS = ("frame_start", "frame_end", "frame_current", "render.engine", *VIEW_SETTINGS)
_ENGINES = ("BLENDER_EEVEE", "BLENDER_EEVEE_NEXT", "CYCLES")  # A worker has no add-on's.


@dataclass(frozen=True)
class Excerpt:
    objects: frozenset[str]
    scene_settings: dict[str, Any]
    options: VerifyOptions

    @classmethod
    def for_check(cls, options: VerifyOptions, state: SceneState) -> Self | None:
        """The objects that wear `options.materials`, unless the rest of the scene could matter."""
        scene = bpy.context.scene
        if (
            options.against
            or options.objects
            or not (options.materials and _is_plain(scene, state))
        ):
            return None
        materials = [one for one in bpy.data.materials if one.name_full in options.materials]
        blocks = state.needs(obj for material in materials for obj in state.wearers(material))
        objects = [block for block in blocks if block.id_type == "OBJECT"]
        worn = {slot.material for obj in objects for slot in obj.material_slots} - {None}
        blocks |= state.needs([*materials, *worn])
        if not all(_stands_alone(block, state) for block in blocks):
            return None
        ignore = (*options.ignore, *ignored_on(scene))
        return cls(
            frozenset(block.name for block in blocks if block.id_type == "OBJECT"),
            {path: scene.path_resolve(path) for path in _SCENE_SETTINGS},
            replace(options, export_options=dict(state.export_options), ignore=ignore),
        )

    def check(self) -> Task[FileResult]:
        return background.with_files(lambda folder: Job(_verify, self._save(folder), self))

    def agrees(self, own: FileResult, whole: FileResult) -> bool:
        """Whether the excerpt's findings on the file are those that the whole scene had on it."""

        def concerning_it(file: FileResult) -> set[Hashable]:
            return {
                (one.code, one.severity, self.objects.intersection(one.objects) or one.message)
                for one in file.findings
                if not (one.objects and self.objects.isdisjoint(one.objects))
            }

        return not own.error and concerning_it(own) == concerning_it(whole)

    def _save(self, folder: Path) -> Path:
        file = folder / "objects.blend"
        objects: set[Any] = {obj for obj in bpy.data.objects if obj.name_full in self.objects}
        try:
            bpy.data.libraries.write(str(file), objects, path_remap="ABSOLUTE", fake_user=True)
        except OSError as error:
            raise BrdfError(f"cannot save a working copy in {folder.parent}: {error}") from error
        return file


def _verify(file: Path, excerpt: Excerpt, progress: Progress = silent) -> FileResult:
    """The job. The file has objects, but none of them is in a scene."""
    open_blend(file)
    scene = bpy.context.scene
    for path, value in excerpt.scene_settings.items():
        owner, _, name = path.rpartition(".")
        setattr(scene.path_resolve(owner) if owner else scene, name, value)
    for name in sorted(excerpt.objects):
        scene.collection.objects.link(bpy.data.objects[name])
    with_scene = file.with_stem("scene")
    bpy.ops.wm.save_as_mainfile(filepath=str(with_scene), compress=False)
    return verify_job(with_scene, excerpt.options, progress)


def _is_plain(scene: Any, state: SceneState) -> bool:
    """Whether a new scene would be exported and shaded as this one is."""
    return not (
        len(bpy.data.scenes) > 1
        or any(map(state.export_options.get, _FILTERS))
        or scene.render.engine not in _ENGINES
        or scene.render.use_simplify
        or scene.unit_settings.scale_length != 1
        or variants.any_in_file()
        or to_rec709() is not None
    )


def _stands_alone(block: Any, state: SceneState) -> bool:
    own = state.of_block(block)
    if not own.is_whole or own.looks_around or block.library or block.override_library:
        return False
    if block.id_type == "OBJECT":
        is_shown = block.visible_get() and not block.hide_render and _are_rendered(block)
        return is_shown and block.mode == "OBJECT" and block.instance_type == "NONE"
    if block.id_type == "NODETREE":
        return not own.is_timed
    return block.id_type not in ("COLLECTION", "META", "SCENE")


def _are_rendered(obj: Any) -> bool:
    hidden = (collection for collection in bpy.data.collections if collection.hide_render)
    return not any(obj.name in collection.all_objects for collection in hidden)
