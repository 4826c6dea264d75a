"""Brings Blender's objects into a pose."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...nodes.graph.build import add_node
from ..scene.pose import Pose
from .curves import animation_curves

_FLAGS = {
    "hide_render": False,
    "hide_viewport": False,
    "is_holdout": False,
    "is_shadow_catcher": False,
    "visible_camera": True,
}


def _set(owner: Any, name: str, value: Any) -> None:
    if getattr(owner, name) != value:  # every write makes Blender evaluate the owner again
        setattr(owner, name, value)


def take_pose(pose: Pose, scene: Any, home: Any) -> None:
    """Poses every object of `home` for renders of `scene`, and lets the camera see them all."""
    _set(scene, "frame_current", pose.frame)
    for collection in bpy.data.collections:
        _set(collection, "hide_render", False)
    for armature in bpy.data.armatures:
        _set(armature, "pose_position", "REST" if pose.rest else "POSE")
    for obj in bpy.data.objects:
        _stop_animating_visibility(obj)
        for name, value in _FLAGS.items():
            _set(obj, name, value)
        for modifier in obj.modifiers:
            applied = pose.modifiers or (modifier.type == "ARMATURE" and not pose.rest)
            _set(modifier, "show_render", applied and modifier.show_viewport)
            if modifier.type in ("SUBSURF", "MULTIRES"):
                _set(modifier, "render_levels", modifier.levels)
            elif modifier.type == "SCREW":
                _set(modifier, "render_steps", modifier.steps)
        if getattr(obj.data, "shape_keys", None) and not pose.morph:
            obj.active_shape_key_index, obj.show_only_shape_key = 0, True
        elif obj.show_only_shape_key:
            obj.show_only_shape_key = False
        if pose.modifiers and obj.type in ("CURVE", "FONT", "SURFACE"):
            _set(obj.data, "render_resolution_u", 0)  # 0 means as in the viewport
            _set(obj.data, "render_resolution_v", 0)
    for tree in bpy.data.node_groups:
        if pose.modifiers and tree.type == "GEOMETRY":
            _answer_as_at_home(tree, home)


@contextmanager
def changing() -> Iterator[Callable[[Any, str, Any], None]]:
    """Gives a `setattr` whose changes are undone afterwards."""
    with ExitStack() as undo:

        def change(owner: Any, name: str, value: Any) -> None:
            old = getattr(owner, name)
            undo.callback(setattr, owner, name, old.copy() if isinstance(old, Matrix) else old)
            setattr(owner, name, value)

        yield change


@contextmanager
def held_at(matrices: Mapping[Any, np.ndarray]) -> Iterator[None]:
    """Gives objects these world matrices for a while, whatever else would move them."""
    with changing() as change:
        for obj, matrix in matrices.items():
            for mover in (*animation_curves(obj), *obj.constraints):
                change(mover, "mute", True)
            change(obj, "matrix_parent_inverse", Matrix())
            change(obj, "parent", None)
            change(obj, "matrix_basis", Matrix(matrix.tolist()))
        yield


def is_moved(obj: Any) -> bool:
    """Whether it, or a parent, has animation or a constraint."""
    return bool(obj) and bool(animation_curves(obj) or obj.constraints or is_moved(obj.parent))


def _stop_animating_visibility(obj: Any) -> None:
    for curve in animation_curves(obj):
        path = getattr(curve, "data_path", "")
        if path in _FLAGS or path.endswith(".show_render"):
            _set(curve, "mute", True)


def _answer_as_at_home(tree: Any, home: Any) -> None:
    """The exporter takes the geometry of the artist's viewport, and not of the probe's render."""
    answers: dict[str, tuple[str, dict[str, Any]]] = {
        "GeometryNodeIsViewport": ("FunctionNodeInputBool", {"boolean": True}),
        "GeometryNodeInputActiveCamera": ("GeometryNodeInputObject", {"object": home.camera}),
    }
    for link in [link for link in tree.links if link.from_node.bl_idname in answers]:
        kind, settings = answers[link.from_node.bl_idname]
        tree.links.new(add_node(tree, kind, **settings).outputs[0], link.to_socket)
