"""Edits the KHR_animation_pointer channels of materials."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import getitem

import numpy as np

from ..animated import POINTER, fields_at, material_target
from .editor import Editor, Json, copied, describe, extension, put


def follow_materials(editor: Editor, successors: Mapping[int, Sequence[int]]) -> None:
    """Each channel of a material comes to animate all its successors, which may include itself."""
    for animation in editor.all("animations"):
        animation["channels"] = [
            followed
            for channel in animation["channels"]
            for followed in _followed(editor, channel, successors)
        ]


def drop_channels(editor: Editor, material: int, fields: Collection[str]) -> None:
    """Those that drive any of these fields."""

    def stays(channel: Json) -> bool:
        index, path = material_target(channel) or (None, "")
        return index != material or set(fields_at(path)).isdisjoint(fields)

    for animation in editor.all("animations"):
        animation["channels"] = list(filter(stays, animation["channels"]))


def add_channel(
    editor: Editor,
    clip: int | None,
    material: int,
    path: str,
    seconds: np.ndarray,
    values: np.ndarray,
) -> None:
    """`values` are (components, keys). Without a `clip`, it joins one for materials alone."""
    animations = editor.json.setdefault("animations", [])
    if clip is None and len(animations) == editor.source.count("animations"):
        animations.append({"name": "Materials", "channels": [], "samplers": []})
    animation = animations[-1 if clip is None else clip]

    def accessor(rows: np.ndarray, like: Json | None = None) -> int:
        rows = np.ascontiguousarray(rows.T, np.float32)
        return editor.add(
            "accessors", {"bufferView": editor.add_view(rows.tobytes()), **describe(rows, like)}
        )

    sampler = {"input": accessor(seconds[None], {"min": []}), "output": accessor(values)}
    pointer = {POINTER: {"pointer": f"/materials/{material}/{path}"}}
    target = {"path": "pointer", "extensions": pointer}
    animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
    animation["samplers"].append(sampler)


def set_resting(material: Json, path: str, values: np.ndarray) -> bool:
    """Gives an animated value that of its rest. False if it belongs to a texture that is gone."""
    *way, key = path.split("/")
    if is_there := _make_way(material, way):
        numbers = [float(f"{number:.7g}") for number in values]
        reduce(getitem, way, material)[key] = numbers if numbers[1:] else numbers[0]
    return is_there


def drop_empty_clips(editor: Editor) -> None:
    """And the samplers that no channel uses any more."""
    for animation in editor.all("animations"):
        used = sorted({channel["sampler"] for channel in animation["channels"]})
        animation["samplers"] = [animation["samplers"][index] for index in used]
        places = {old: new for new, old in enumerate(used)}
        for channel in animation["channels"]:
            channel["sampler"] = places[channel["sampler"]]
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
