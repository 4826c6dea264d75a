"""Writes the exported file with a plan carried out in it."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from ...errors import BrdfError
from ...gltf.document import Document
from ...gltf.edit.editor import Editor
from ...gltf.edit.textures import replace_image
from ...gltf.edit.write import files_of
from ...outputs import staged
from ..edits import Plan
from .materials import add_materials
from .meshes import edit_meshes


def edited(document: Document, plan: Plan) -> Editor:
    editor = Editor(document)
    for index, image in plan.images.items():
        replace_image(editor, index, image.data, image.mime_type)
    edit_meshes(editor, plan, add_materials(editor, plan))
    return editor


def write(
    document: Document,
    plan: Plan,
    path: Path,
    image_folder: str | None = None,
    protected: Collection[Path] = (),
) -> list[Path]:
    """Writes a .glb, or a .gltf with its buffer and images, whole or not at all.

    Images go into `image_folder` if that lies within the model's own folder, and otherwise into
    NAME_textures. A buffer or an image that would land on a `protected` file takes another name.
    """
    refuse_to_overwrite([path], protected)
    taken = {_identity(file) for file in protected}
    folder = path.parent.resolve()
    if image_folder is not None:
        wanted = (folder / image_folder).resolve()
        is_inside = wanted.is_relative_to(folder)
        image_folder = wanted.relative_to(folder).as_posix() if is_inside else None

    files = files_of(edited(document, plan), path, image_folder, lambda f: _identity(f) in taken)
    with staged(path.parent) as stage:
        for file, data in files.items():
            scratch = stage / file.relative_to(path.parent)
            scratch.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(data)
    return list(files)


def refuse_to_overwrite(outputs: Iterable[Path], protected: Iterable[Path]) -> None:
    taken = {_identity(file) for file in protected}
    for output in outputs:
        if _identity(output) in taken:
            raise BrdfError(f"{output} would overwrite a file that the scene uses, or a report")


def _identity(path: Path) -> str:
    """The same for all names of one file, also on a disk that ignores case."""
    return os.path.realpath(path).casefold()
