"""Blender's animation curves, and materials held at a frame of one's own choice."""

from collections.abc import Iterator
from typing import Any

import bpy

from ..images import FILM_FRAME, hold_frame, shown_frame, shows_film
from ..material.tree import Address, object_paths_of
from ..scene.timeline import ObjectValue, Timeline

_ORIGINAL = "gltf_brdf_timeline"
"""The custom property by which a copy of a tree names the tree whose animation it has."""


def animation_curves(block: Any) -> list[Any]:
    """The drivers, F-curves and NLA tracks of a data-block. Each can be muted."""
    animation = block.animation_data
    if animation is None:
        return []
    return [*animation.drivers, *animation.nla_tracks, *_fcurves(animation.action)]


def animated_paths(block: Any) -> set[str]:
    animation = block.animation_data
    if animation is None:
        return set()
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for strip in strips:  # a meta strip holds others
        strips.extend(strip.strips)
    actions = (animation.action, *(strip.action for strip in strips))
    curves = (*animation.drivers, *(curve for action in actions for curve in _fcurves(action)))
    return {curve.data_path for curve in curves}


def _fcurves(action: Any) -> list[Any]:
    strips = (strip for layer in (action.layers if action else ()) for strip in layer.strips)
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def shader_trees() -> Iterator[tuple[Any, Any]]:
    """Each with the data-block that owns it: its material, or itself."""
    yield from ((m, m.node_tree) for m in bpy.data.materials if m.node_tree)
    yield from ((group, group) for group in bpy.data.node_groups if group.type == "SHADER")


def object_paths() -> set[str]:
    """The properties that any shader reads of an object or of the scene."""
    nodes = (node for _, tree in shader_trees() for node in tree.nodes if node.type == "ATTRIBUTE")
    names = (node.attribute_name for node in nodes if node.attribute_type != "GEOMETRY")
    return {"color", "pass_index"}.union(*map(object_paths_of, names))


class HeldMaterials:
    """Mutes all that animates a material, so that its frame is independent of the objects'."""

    def __init__(self, timeline: Timeline, scene: Any) -> None:
        """`scene` is the one that is rendered."""
        self._timeline, self._scene = timeline, scene
        self._frame: int | None = None
        animated = {key.tree for key in timeline.values if isinstance(key, Address)}
        for _, tree in shader_trees():
            if tree.session_uid in animated:
                tree[_ORIGINAL] = str(tree.session_uid)
        self._artists = {key: _get(owner, key.path) for key, owner in self._owners()}
        for _, tree in shader_trees():
            for curve in animation_curves(tree):
                curve.mute = True
            for node in tree.nodes:
                if shows_film(node):
                    hold_frame(node, shown_frame(node))
        read = object_paths()
        for obj in bpy.data.objects:
            for curve in animation_curves(obj):
                if getattr(curve, "data_path", "") in read:
                    curve.mute = True

    def show(self, frame: int | None) -> None:
        """None is the artist's frame."""
        if frame == self._frame:
            return
        self._frame, timeline = frame, self._timeline
        for key, owner in self._owners():
            column = (
                None if frame is None else timeline.values[key][:, timeline.frames.index(frame)]
            )
            _set(owner, key.path, self._artists[key] if column is None else column.tolist())

    def _owners(self) -> Iterator[tuple[Address | ObjectValue, Any]]:
        """The probe copies a group before it rewires it, so one address may be in several trees."""
        trees: dict[str, list[Any]] = {}
        for _, tree in shader_trees():
            trees.setdefault(tree.get(_ORIGINAL), []).append(tree)
        objects = {obj.name_full: obj for obj in bpy.data.objects}
        for key in self._timeline.values:
            if isinstance(key, Address):
                yield from ((key, tree) for tree in trees[str(key.tree)])
            else:
                yield key, objects[key.name] if key.name else self._scene


def _get(block: Any, path: str) -> list[Any]:
    if path.endswith(FILM_FRAME):
        return [shown_frame(block.path_resolve(path.rpartition(".")[0]))]
    value = block.path_resolve(path)
    return list(value) if hasattr(value, "__len__") else [value]


def _set(block: Any, path: str, values: list[Any]) -> None:
    way, _, name = path.rpartition(".")
    if name == FILM_FRAME:
        return hold_frame(block.path_resolve(way), round(values[0]))
    old = block.path_resolve(path)
    new = values if hasattr(old, "__len__") else type(old)(values[0])
    if path.startswith('["'):
        block[bpy.utils.unescape_identifier(path[2:-2])] = new
        return block.update_tag()
    return setattr(block.path_resolve(way) if way else block, name, new)
