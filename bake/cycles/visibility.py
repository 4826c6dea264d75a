"""Which objects Cycles renders, and which of its rays see them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...probe.cycles.curves import animation_curves
from ...probe.cycles.posing import changing

Change = Callable[[Any, str, Any], None]

LIGHT_RAYS = (
    "visible_diffuse",
    "visible_glossy",
    "visible_transmission",
    "visible_volume_scatter",
    "visible_shadow",
)


def rendered_objects(view_layer: Any) -> set[Any]:
    """Those that are not excluded or disabled in renders."""

    def walk(layer: Any) -> Iterator[Any]:
        if not layer.collection.hide_render:
            yield from () if layer.exclude else layer.collection.objects
            for child in layer.children:
                yield from walk(child)

    return {obj for obj in walk(view_layer.layer_collection) if not obj.hide_render}


def as_in_viewport(unmodified: Collection[Any] = ()) -> None:
    """Makes renders show the viewport's surfaces, which are those that get exported and baked."""
    for material in bpy.data.materials:
        material.displacement_method = "BUMP"
    render = bpy.context.scene.render
    render.simplify_subdivision_render = render.simplify_subdivision
    for obj in bpy.data.objects:
        for modifier in obj.modifiers:
            if modifier.type in ("SUBSURF", "MULTIRES"):
                modifier.render_levels = modifier.levels
            if modifier.type not in ("ARMATURE", "PARTICLE_SYSTEM"):
                modifier.show_render = modifier.show_viewport and obj not in unmodified


def hide(change: Change, objects: Iterable[Any], rays: Iterable[str] = ("visible_camera",)) -> None:
    for obj in objects:
        for ray in rays:
            change(obj, ray, False)


@contextmanager
def measuring() -> Iterator[Change]:
    """Sets up renders whose pixels are measurements. Gives a `setattr` that is undone after."""
    scene = bpy.context.scene
    with changing() as change:
        for name in ("pixel_aspect_x", "pixel_aspect_y"):
            change(scene.render, name, 1)
        change(scene.render, "film_transparent", False)
        change(scene.cycles, "film_exposure", 1)
        change(scene.cycles, "use_camera_cull", False)
        change(scene.cycles, "use_distance_cull", False)
        change(scene.cycles, "use_adaptive_sampling", False)
        change(scene.cycles, "pixel_filter_type", "BOX")
        # Blue noise is spread over a render's pixels, and the denoiser takes it for detail.
        change(scene.cycles, "sampling_pattern", "TABULATED_SOBOL")
        for obj in bpy.data.objects:
            for flag in ("is_shadow_catcher", "is_holdout"):
                if getattr(obj, flag) and obj.type != "LIGHT":
                    change(obj, flag, False)
            for curve in animation_curves(obj):  # It would undo `hide` as the render starts.
                if getattr(curve, "data_path", "").startswith("visible_"):
                    change(curve, "mute", True)
        yield change
