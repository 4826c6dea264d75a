"""Sends an export to a scratch folder beside its target, from where it can be moved into place."""

import json
import os
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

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
        stack = self._stack = ExitStack()
        self.scratch = stack.enter_context(stage_in(target.parent.resolve()))
        self.close = weakref.finalize(self, stack.close)
        self.model = self.scratch / "export" / target.name
        self.repaired = self.scratch / "repaired" / target.name
        self._real: dict[str, Any] = {}

    def divert(self, settings: dict[str, Any]) -> None:
        """Points the exporter at the scratch folder, and notes where it would have written."""
        self._settings = settings
        real = {name: settings[name] for name in (*_PATHS, "gltf_use_gltfpack")}
        if real != self._real:  # Another add-on may send the export elsewhere.
            self._real = real
            self._aim(*(settings[name] for name in _PATHS))
        paths = str(self.model), f"{self.model.parent}/", f"{self._textures}/"
        settings.update(zip(_PATHS, paths, strict=True), gltf_use_gltfpack=False)

    def undivert(self, settings: dict[str, Any]) -> None:
        settings.update(self._real)

    def _aim(self, model: str, folder: str, textures: str) -> None:
        self.target, way = as_opened(model), Path(os.path.relpath(textures, folder))
        # Deep enough for the same way to the textures to stay within the scratch folder.
        self.model = self.scratch.joinpath(
            "export", *["_"] * way.parts.count(".."), self.model.name
        )
        self.model.parent.mkdir(parents=True, exist_ok=True)
        self._textures = normal(self.model.parent / way)
        if self._settings["gltf_format"] == "GLTF_SEPARATE":  # Hooks count on it being there.
            self._stack.enter_context(stage_in(self.target.parent / way))

    def reach_real_files(self) -> None:
        """A URI that another add-on's hook made leads from the target, and not from the stage."""
        if self.model.suffix.lower() == ".gltf":
            missing = (uri for uri, file in self._side_files().items() if not file.exists())
            real = {uri: normal(self.target.parent / unquote(uri)) for uri in missing}
            found = {uri: file for uri, file in real.items() if file.exists()}
            self._point_at(found, self.model.parent)

    def deliver(self) -> None:
        """Moves everything into place, as the exporter would have written it."""
        if self.model.suffix.lower() == ".gltf":
            self._correct_uris()
        self._move(files_under(self.scratch))

    def deliver_repaired(self) -> None:
        """Moves any files at `repaired`, and those of the export that they do not replace."""
        repaired = files_under(self.repaired.parent)
        require_separate(map(self._destination, repaired), source_files())
        replaced = {self.model, *self._side_files().values()}
        self._move([f for f in files_under(self.model.parent) if f not in replaced] + repaired)

    def _move(self, files: list[Path]) -> None:
        model_last = sorted(files, key=lambda file: file in (self.model, self.repaired))
        move_all({file: self._destination(file) for file in model_last})
        if self._real["gltf_use_gltfpack"]:
            from io_scene_gltf2.blender.exp import export

            getattr(export, "__postprocess_with_gltfpack")(self._settings)

    def _correct_uris(self) -> None:
        """Those of files outside the stage, such as kept originals, depend on the place."""
        outside = {
            uri: file
            for uri, file in self._side_files().items()
            if not file.is_relative_to(self.scratch)
        }
        self._point_at(outside, self.target.parent)

    def _point_at(self, files: dict[str, Path], folder: Path) -> None:
        """Replaces each of the model's URIs with the way from `folder` to its file."""
        text = self.model.read_bytes()
        for uri, file in files.items():
            path = Path(os.path.relpath(file, folder))
            old, new = (json.dumps(one).encode() for one in (uri, quote(path.as_posix())))
            text = text.replace(old, new)
        self.model.write_bytes(text)

    def _side_files(self) -> dict[str, Path]:
        return {uri: normal(file) for uri, file in load(self.model).side_files().items()}

    def _destination(self, file: Path) -> Path:
        if file in (self.model, self.repaired):
            return self.target
        if not file.is_relative_to(self.scratch):
            return file
        model = self.repaired if file.is_relative_to(self.repaired.parent) else self.model
        return self.target.parent / os.path.relpath(file, model.parent)
