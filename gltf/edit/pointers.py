"""Keeps KHR_animation_pointer's paths leading to the materials that they animate."""

from collections.abc import Mapping, Sequence

from ..animated import POINTER, material_target
from .editor import Editor, Json, copied, extension, put


def follow_materials(editor: Editor, successors: Mapping[int, Sequence[int]]) -> None:
    """Each channel of a material comes to animate all its successors, which may include itself."""
    for animation in editor.all("animations"):
        animation["channels"] = [
            followed
            for channel in animation["channels"]
            for followed in _followed(editor, channel, successors)
        ]
    put(editor.json, "animations", [a for a in editor.all("animations") if a["channels"]], [])


def _followed(editor: Editor, channel: Json, successors: Mapping[int, Sequence[int]]) -> list[Json]:
    target = material_target(channel)
    if not target or target[0] not in successors:
        return [channel]
    (material, path), channels = target, []
    for index in successors[material]:
        if _make_way(editor.all("materials")[index], path.split("/")[:-1]):
            channels.append(copied(channel))
            extension(channels[-1]["target"], POINTER)["pointer"] = f"/materials/{index}/{path}"
    return channels


def _make_way(material: Json, path: list[str]) -> bool:
    """An animated value may be left at its default, but the object that holds it must exist.

    Returns False if it belonged to a texture that is no longer there.
    """
    holder = material
    for depth, key in enumerate(path):
        if key not in holder:
            if any(later.endswith("Texture") for later in path[depth:]):
                return False
            holder[key] = {}
        holder = holder[key]
    return True
