"""Brings Blender's objects into the state in which the exporter wrote them. This is not undone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Matrix

_FLAGS = {
    "hide_render": False,
    "hide_viewport": False,
    "is_holdout": False,
    "is_shadow_catcher": False,
    "visible_camera": True,
}


@dataclass(frozen=True)
class Pose:
    frame: int
    modifiers: bool
    """Modifiers are applied, with their viewport settings."""
    rest: bool
    """Armatures are in rest position."""
    morph: bool = True
    """Shape keys have their values. Otherwise meshes have their basis shape."""
    y_up: bool = True
    quantized: bool = False
    """The file's vertices were rounded, as compression does."""
    placement: Literal["file", "scene", "origin"] = "file"
    """Where objects are looked for. The exporter misplaces those that the viewport does not show,
    and float32 cannot aim at a tiny, distant one until it has been moved to the origin."""

    @classmethod
    def of_export(cls, options: Mapping[str, Any], current_frame: int) -> "Pose":
        return cls(
            frame=current_frame if options.get("export_current_frame") else 0,
            modifiers=options.get("export_apply", False),
            rest=options.get("export_rest_position_armature", True),
            y_up=options.get("export_yup", True),
        )

    def and_alternatives(self, current_frame: int) -> Iterator["Pose"]:
        """This pose, then others in which to look for surfaces that it lacks.

        Some exports mix poses (instances come from modifiers that are not applied), and a file
        from elsewhere does not say how it was exported.
        """
        toggled = [
            replace(self, modifiers=not self.modifiers),
            replace(self, placement="scene"),
            replace(self, morph=False),
            replace(self, rest=not self.rest),
            replace(self, frame=0 if self.frame else current_frame),
            replace(self, y_up=not self.y_up),
            replace(self, modifiers=not self.modifiers, y_up=not self.y_up),
            replace(self, frame=current_frame, modifiers=True, rest=False),
            replace(self, quantized=True),
            replace(self, quantized=True, modifiers=not self.modifiers),
            replace(self, placement="origin"),
        ]
        yield from dict.fromkeys([self, *toggled])


def _set(owner: Any, name: str, value: Any) -> None:
    if getattr(owner, name) != value:  # every write makes Blender evaluate the owner again
        setattr(owner, name, value)


def take_pose(pose: Pose, scene: Any) -> None:
    """Poses every object for renders of `scene`, and lets the camera see them all."""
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
            _answer_as_viewport(tree)


def move_to_origin(obj: Any, matrix: np.ndarray) -> None:
    """Gives the object this world matrix less its translation, which is zeroed in place."""
    matrix[:3, 3] = 0
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent = None
    obj.matrix_world = Matrix(matrix.tolist())


def _stop_animating_visibility(obj: Any) -> None:
    animation = obj.animation_data
    if animation is None:
        return
    curves = list(animation.drivers)
    for layer in animation.action.layers if animation.action else ():
        curves += [c for strip in layer.strips for bag in strip.channelbags for c in bag.fcurves]
    for curve in curves:
        if curve.data_path in _FLAGS or curve.data_path.endswith(".show_render"):
            curve.mute = True


def _answer_as_viewport(tree: Any) -> None:
    """The exporter takes the viewport's geometry, so Is Viewport nodes must say yes."""
    for link in [k for k in tree.links if k.from_node.bl_idname == "GeometryNodeIsViewport"]:
        yes = tree.nodes.new("FunctionNodeInputBool")
        yes.boolean = True
        tree.links.new(yes.outputs[0], link.to_socket)
