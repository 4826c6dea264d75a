"""An edited document as the bytes of a .glb, or of a .gltf and the files beside it."""

import base64
import json
import struct
from collections.abc import Callable
from itertools import count
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from ...outputs import file_stems
from .editor import DATA, Editor, Json, put, stored_range
from .prune import declare_extensions, prune
from .textures import SUFFIXES, mime_type_of

IsTaken = Callable[[Path], bool]


def files_of(
    editor: Editor, path: Path, image_folder: str | None = None, is_taken: IsTaken | None = None
) -> dict[Path, bytes]:
    """The content of each file, the model's first. This uses the editor up.

    A .gltf is embedded if its source is. Otherwise its images go into `image_folder`, by default
    NAME_textures, and they and the buffer step aside from any path that `is_taken`.
    """
    root, beside = editor.json, {}
    is_binary = path.suffix.lower() == ".glb"
    is_embedded = any(b.get("uri", "").startswith("data:") for b in root.get("buffers", ()))
    claimed = {str(path).casefold()}

    def place(folder: str, stem: str, suffix: str, data: bytes) -> str:
        for number in count(1):
            name = PurePosixPath(folder, f"{stem}.{number}" if number > 1 else stem)
            file = path.parent / f"{name}{suffix}"
            if str(file).casefold() not in claimed and not (is_taken and is_taken(file)):
                break
        claimed.add(str(file).casefold())
        beside[file] = data
        return quote(f"{name}{suffix}")

    prune(editor, "textures", "samplers", "images", "accessors")
    for image in editor.all("images"):
        if is_binary or is_embedded:
            _move_inside(editor, image)
        else:
            folder = f"{path.stem}_textures" if image_folder is None else image_folder
            stem, suffix = _file_name(image)
            image["uri"] = place(folder, stem, suffix, _content(editor, image))
            image.pop("bufferView", None)
    prune(editor, "bufferViews")
    declare_extensions(editor)

    binary = _pack(root)
    if is_binary:
        return {path: _glb(root, binary)}
    if binary and is_embedded:
        encoded = base64.b64encode(binary).decode()
        root["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{encoded}"
    elif binary:
        root["buffers"][0]["uri"] = place("", path.stem, ".bin", binary)
    return {path: json.dumps(root, indent="\t").encode() + b"\n", **beside}


def _content(editor: Editor, image: Json) -> bytes:
    if "uri" in image:
        return editor.source.resource(image["uri"])
    return bytes(editor.all("bufferViews")[image["bufferView"]][DATA])


def _move_inside(editor: Editor, image: Json) -> None:
    if "uri" in image:
        image["mimeType"] = mime_type_of(image)
        image["bufferView"] = editor.add_view(_content(editor, image))
        del image["uri"]


def _file_name(image: Json) -> tuple[str, str]:
    uri = image.get("uri", "data:")
    name = image.get("name") if uri.startswith("data:") else PurePosixPath(unquote(uri)).stem
    return next(file_stems([name or "Image"])), SUFFIXES[mime_type_of(image)]


def _pack(root: Json) -> bytes:
    """Lays the views end to end. Compressed ones also get room in a buffer that has no data."""
    binary, unpacked = bytearray(), 0
    fallback: Json = {}
    for view in root.get("bufferViews", ()):
        stored = stored_range(view)
        stored["buffer"] = 0
        put(stored, "byteOffset", len(binary), 0)
        binary += view.pop(DATA)
        binary += bytes(-len(binary) % 4)
        if stored is not view:
            view |= {"buffer": 1, "byteOffset": unpacked}
            unpacked += view["byteLength"] + -view["byteLength"] % 4
            marks = {name: {"fallback": True} for name in view["extensions"]}
            fallback = {"byteLength": unpacked, "extensions": marks}
    buffers = [{"byteLength": len(binary)}, fallback]
    put(root, "buffers", [buffer for buffer in buffers if buffer.get("byteLength")], [])
    return bytes(binary)


def _glb(root: Json, binary: bytes) -> bytes:
    text = json.dumps(root, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = [struct.pack("<I4s", len(text), b"JSON"), text]
    if binary:
        chunks += [struct.pack("<I4s", len(binary), b"BIN\0"), binary]
    return b"".join([struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks))), *chunks])
