"""Checks the open file, and measures only the materials whose last result no longer holds."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import bpy

from ..api.verify import verify_job
from ..errors import BrdfError
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, MaterialResult
from . import background, watch
from .excerpt import Excerpt
from .fingerprint.export import ExportFingerprint
from .fingerprint.scene import SceneState
from .tasks import Task

_MOST_MEMORIES = 64
"""There is one for each set of options, and each collection exporter has its own."""


@dataclass(frozen=True)
class _Keys:
    """What results depend on. A key for something that cannot be read whole equals no other."""

    materials: dict[str, Hashable] = field(default_factory=dict)
    layout: Hashable = None
    export: int | None = None

    @classmethod
    def of(cls, state: SceneState, against: Path | None) -> Self:
        export = ExportFingerprint.of(against) if against else None
        materials: dict[str, Hashable] = {
            one.name_full: (state.of_material(one).key, export and export.materials.get(one.name))
            for one in bpy.data.materials
            if state.wearers(one)
        }
        return cls(materials, state.of_layout.key, export.whole if export else None)


@dataclass
class _Memory:
    """What has been found with one set of options."""

    keys: _Keys = field(default_factory=_Keys)
    """Of each material that was checked, whether or not the export turned out to have it."""
    file: FileResult = field(default_factory=lambda: FileResult(""))
    """For what concerns the export as a whole."""
    results: dict[str, MaterialResult] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)
    """The materials whose check asked for pictures."""

    def valid_for(self, keys: _Keys) -> set[str]:
        """The materials whose results still hold."""
        known = self.keys
        same = {name for name, key in keys.materials.items() if known.materials.get(name) == key}
        is_same_scene = keys.layout == known.layout and same == keys.materials.keys()
        if is_same_scene:  # If the export differs even so, another add-on has had a hand in it.
            return same if keys.export == known.export else set()
        has_strangers = not self.results.keys() <= known.materials.keys()  # No key covers those.
        return set() if has_strangers else same

    def learn(self, found: FileResult, keys: _Keys, checked: set[str], has_pictures: bool) -> None:
        kept = self.valid_for(keys) - checked
        self.keys = replace(keys, materials={name: keys.materials[name] for name in kept | checked})
        self.file = found
        self.results = {name: result for name, result in self.results.items() if name in kept}
        self.results |= {result.name: result for result in found.materials}
        self.drawn = self.drawn & kept | (checked if has_pictures else set())

    def recall(self, names: tuple[str, ...] | None) -> FileResult:
        results = [one for one in self.results.values() if names is None or one.name in names]
        return replace(self.file, materials=tuple(sorted(results, key=lambda one: one.rank)))


_memories: dict[str, _Memory] = {}
watch.on_load.append(_memories.clear)


def check(options: VerifyOptions, state: SceneState) -> Task[FileResult]:
    """What `verify_job` would find in the open file. Start it before `state` goes out of date."""
    memory, keys = _memory_for(options), _Keys.of(state, options.against)
    wanted = {
        name for name in keys.materials if options.materials is None or name in options.materials
    }
    valid = memory.valid_for(keys)
    changed = wanted - (valid & memory.drawn if options.pictures else valid)
    is_same_layout = keys.layout == memory.keys.layout
    if is_same_layout and keys.export == memory.keys.export and not changed:
        return memory.recall(options.materials)

    is_all = options.materials is None and changed == wanted
    asked = replace(options, materials=None if is_all else tuple(sorted(changed)))
    if excerpt := is_same_layout and Excerpt.for_check(asked, state):
        found = yield from excerpt.check()
        if not excerpt.agrees(found, memory.file):
            memory.keys = replace(memory.keys, layout=None)  # Which asks for the whole scene.
            return (yield from check(options, watch.exact_state(options.export_options)))
        found = replace(memory.file, materials=found.materials)
    else:
        found = yield from background.on_open_file(verify_job, asked)
    if found.error:
        raise BrdfError(found.error)
    memory.learn(found, keys, changed, options.pictures)
    return memory.recall(options.materials)


def _memory_for(options: VerifyOptions) -> _Memory:
    general = replace(options, against=options.against and Path(), materials=None, pictures=False)
    memory = _memories[repr(general)] = _memories.pop(repr(general), _Memory())
    if len(_memories) > _MOST_MEMORIES:
        del _memories[next(iter(_memories))]
    return memory
