"""Records what keys, drivers and NLA strips make of materials, by stepping through the frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import bpy
import numpy as np

from ..cycles.curves import animated_paths, animation_curves, object_paths, shader_trees
from ..images import FILM_FRAME, shown_frame, shows_film
from ..material.tree import Address
from ..scene.timeline import ObjectValue, Timeline

_Reader = Callable[[Any, int], Any]
"""Gives a value from the dependency graph at a frame."""


def read_timeline() -> Timeline:
    """It leaves the file as it was."""
    scene = bpy.context.scene
    frames, readers = range(scene.frame_start, scene.frame_end + 1), dict(_readers(scene))
    recorded: dict[Address | ObjectValue, list[Any]] = {key: [] for key in readers}
    if readers:
        objects = {key.name for key in readers if isinstance(key, ObjectValue)}
        with _rehearsal(scene, [o for o in bpy.data.objects if o.name_full in objects]) as go_to:
            for frame in frames:
                depsgraph = go_to(frame)
                for key, read in readers.items():
                    recorded[key].append(np.array(read(depsgraph, frame), np.float32, ndmin=1))
    values = {key: np.array(rows).T for key, rows in recorded.items()}
    return Timeline(
        frames,
        scene.render.fps / scene.render.fps_base,
        {key: rows for key, rows in values.items() if np.ptp(rows, axis=1).any()},
        {action.name: action.frame_range[0] for action in bpy.data.actions},
        frozenset(obj.name_full for obj in bpy.data.objects if _has_timed_modifier(obj)),
    )


def _readers(scene: Any) -> Iterator[tuple[Address | ObjectValue, _Reader]]:
    for owner, tree in shader_trees():
        for path in filter(partial(_is_numeric, tree), animated_paths(tree)):
            yield Address(tree.session_uid, path), partial(_of_tree, owner, path)
        for node in tree.nodes:
            if shows_film(node):
                address = Address(tree.session_uid, f"{node.path_from_id()}.{FILM_FRAME}")
                yield address, partial(_of_film, owner, node.name)
    read = object_paths()
    for obj in bpy.data.objects:
        for path in filter(partial(_is_numeric, obj), read & animated_paths(obj)):
            yield ObjectValue(obj.name_full, path), partial(_of_object, obj, path)
    for path in read & animated_paths(scene):
        yield ObjectValue(None, path), partial(_of_scene, scene, path)


def _is_numeric(block: Any, path: str) -> bool:
    """An action may have curves for what has since been deleted."""
    try:
        return np.array(block.path_resolve(path)).dtype.kind in "bif"
    except ValueError:
        return False


def _evaluated_tree(owner: Any, depsgraph: Any) -> Any:
    evaluated = owner.evaluated_get(depsgraph)
    return getattr(evaluated, "node_tree", evaluated)


def _of_tree(owner: Any, path: str, depsgraph: Any, frame: int) -> Any:
    return _evaluated_tree(owner, depsgraph).path_resolve(path)


def _of_film(owner: Any, name: str, depsgraph: Any, frame: int) -> int:
    return shown_frame(_evaluated_tree(owner, depsgraph).nodes[name], frame)


def _of_object(obj: Any, path: str, depsgraph: Any, frame: int) -> Any:
    return obj.evaluated_get(depsgraph).path_resolve(path)


def _of_scene(scene: Any, path: str, depsgraph: Any, frame: int) -> list[float]:
    """The graph is another scene's, so this reads the keys themselves."""
    curves = (c for c in animation_curves(scene) if getattr(c, "data_path", "") == path)
    return [curve.evaluate(frame) for curve in curves] or [0.0]


@contextmanager
def _rehearsal(home: Any, objects: list[Any]) -> Iterator[Callable[[int], Any]]:
    """A scene with all materials on one empty mesh, which is quick to step through."""
    scene, mesh = bpy.data.scenes.new("Timeline"), bpy.data.meshes.new("Timeline")
    wearer, frame_now = bpy.data.objects.new("Timeline", mesh), home.frame_current
    scene.render.fps, scene.render.fps_base = home.render.fps, home.render.fps_base
    for material in bpy.data.materials:
        mesh.materials.append(material)
    for obj in (wearer, *objects):
        scene.collection.objects.link(obj)

    def go_to(frame: int) -> Any:
        home.frame_current = frame  # a driver may ask for it
        scene.frame_set(frame)
        return scene.view_layers[0].depsgraph

    try:
        yield go_to
    finally:
        home.frame_current = frame_now
        bpy.data.batch_remove([scene, wearer, mesh])


def _has_timed_modifier(obj: Any) -> bool:
    def is_timed(tree: Any) -> bool:
        has_clock = any(node.bl_idname == "GeometryNodeInputSceneTime" for node in tree.nodes)
        inner = (getattr(node, "node_tree", None) for node in tree.nodes)
        return has_clock or bool(animated_paths(tree)) or any(map(is_timed, filter(None, inner)))

    trees = (getattr(modifier, "node_group", None) for modifier in obj.modifiers)
    is_keyed = any(path.startswith("modifiers[") for path in animated_paths(obj))
    return is_keyed or any(map(is_timed, filter(None, trees)))
