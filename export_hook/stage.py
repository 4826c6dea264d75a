"""Sends an export to a scratch folder beside its target, from where it can be moved into place."""

import json
import os
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..blendfile import source_files
from ..gltf.document import load
from ..outputs import files_under, move_all, require_separate, stage_in

_PATHS = ("gltf_filepath", "gltf_filedirectory", "gltf_texturedirectory")


def normal(path: str | Path) -> Path:
    """Absolute and without "..", as URIs are resolved. Links are not followed."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def as_opened(path: str) -> Path:
    """Absolute and without "..", which after a link leads elsewhere than it does in a URI."""
    whole = Path(path).absolute()
    return whole.parent.resolve() / whole.name if ".." in whole.parts else whole


class StagedExport:
    """Closing it leaves nothing. So do dropping it, and leaving Blender."""

    def __init__(self, target: Path) -> None:
        self.target = target
        stack = ExitStack()
        self.scratch = stack.enter_context(stage_in(target.parent.resolve()))
        self.close = weakref.finalize(self, stack.close)
        self.model = self.scratch / "export" / target.name
        self.repaired = self.scratch / "repaired" / target.name
        self._textures = self.scratch / "textures"
        self.model.parent.mkdir()

    def divert(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._real = {name: settings[name] for name in (*_PATHS, "gltf_use_gltfpack")}
        folder, textures = settings["gltf_filedirectory"], settings["gltf_texturedirectory"]
        way = Path(os.path.relpath(textures, folder))
        self._real_textures = self.target.parent / way
        if ".." not in way.parts:
            self._textures = self.model.parent / way
        paths = str(self.model), f"{self.model.parent}/", f"{self._textures}/"
        settings.update(zip(_PATHS, paths, strict=True), gltf_use_gltfpack=False)

    def deliver(self) -> None:
        """Moves everything into place, as the exporter would have written it."""
        if self.model.suffix.lower() == ".gltf":
            self._correct_uris()
        self._move(files_under(self.scratch))

    def deliver_repaired(self) -> None:
        """Moves any files at `repaired`, and what other add-ons have written beside the export."""
        repaired = files_under(self.repaired.parent)
        require_separate(map(self._destination, repaired), source_files())
        replaced = {self.model, *self._side_files().values()}
        self._move([f for f in files_under(self.model.parent) if f not in replaced] + repaired)

    def _move(self, files: list[Path]) -> None:
        model_last = sorted(files, key=lambda file: file in (self.model, self.repaired))
        move_all({file: self._destination(file) for file in model_last})
        self._settings.update(self._real)  # for the hooks of other add-ons that are yet to run
        if self._real["gltf_use_gltfpack"]:
            from io_scene_gltf2.blender.exp import export

            getattr(export, "__postprocess_with_gltfpack")(self._settings)

    def _correct_uris(self) -> None:
        """Those of kept originals, and of a folder of textures elsewhere, depend on the place."""
        text = self.model.read_bytes()
        for uri, file in self._side_files().items():
            if not file.is_relative_to(self.model.parent):
                path = Path(os.path.relpath(self._destination(file), self.target.parent))
                old, new = (json.dumps(one).encode() for one in (uri, quote(path.as_posix())))
                text = text.replace(old, new)
        self.model.write_bytes(text)

    def _side_files(self) -> dict[str, Path]:
        return {uri: normal(file) for uri, file in load(self.model).side_files().items()}

    def _destination(self, file: Path) -> Path:
        for model in (self.model, self.repaired):
            if file.is_relative_to(model.parent):
                return self.target.parent / file.relative_to(model.parent)
        if file.is_relative_to(self._textures):
            return self._real_textures / file.relative_to(self._textures)
        return file
