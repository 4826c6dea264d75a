"""Writes the exported file with a plan carried out in it."""

from collections.abc import Collection
from pathlib import Path

from ...gltf.document import Document
from ...gltf.edit.editor import Editor
from ...gltf.edit.textures import replace_image
from ...gltf.edit.write import files_of
from ...outputs import identities, require_separate, write_files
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
    require_separate([path], protected)
    taken = set().union(*map(identities, protected))
    folder = path.parent.resolve()
    if image_folder is not None:
        wanted = (folder / image_folder).resolve()
        is_inside = wanted.is_relative_to(folder)
        image_folder = wanted.relative_to(folder).as_posix() if is_inside else None

    files = files_of(
        edited(document, plan), path, image_folder, lambda f: bool(identities(f) & taken)
    )
    write_files(dict(reversed(files.items())))  # The model comes last, after what it refers to.
    return list(files)
