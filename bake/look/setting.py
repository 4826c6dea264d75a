"""The open scene's cameras, lamps and objects, and stand-ins for those that it lacks."""

import math
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import BrdfError
from ...gltf.scene import Instance
from ..cycles.panorama import background
from ..cycles.render import new_camera
from ..cycles.visibility import as_in_viewport, rendered_objects
from ..cycles.worlds import world_of
from ..environment.panorama import studio
from .views import View, direction

_STAGE_SIZE = 3
"""With no camera to go by, a part is the stage if it is so many times as large as all the rest."""


def tell(message: str) -> None:
    warnings.warn(message, stacklevel=2)


@dataclass(frozen=True)
class Cast:
    """For each part of the model, what it is in Blender."""

    sources: list[Any]
    """The object whose mesh it is, or None."""
    owners: list[Any]
    """The rendered object that puts it into the scene, or None."""
    is_shown: np.ndarray
    """Whether the camera sees it. The exporter also writes what is hidden."""

    @classmethod
    def of(cls, parts: list[Instance]) -> "Cast":
        rendered = rendered_objects(bpy.context.view_layer)
        # Of a local and a linked object with one name, the local one is taken.
        by_name = {obj.name: obj for obj in reversed(bpy.data.objects)}
        sources, owners, is_shown = [], [], []
        for part in parts:
            source, *above = [by_name[name] for name in part.names if name in by_name] or [None]
            instancers = [obj for obj in above if obj.is_instancer or obj.instance_collection]
            owner = next((obj for obj in (*instancers[::-1], source) if obj in rendered), None)
            if source in rendered and not any(obj.instance_collection for obj in instancers):
                owner = source
            sources.append(source)
            owners.append(owner)
            is_shown.append(source is None or (bool(owner) and _shows(source) and _shows(owner)))
        if not any(is_shown):
            raise BrdfError("every object that is exported is hidden in renders")
        return cls(sources, owners, np.array(is_shown))

    @property
    def is_reflected(self) -> np.ndarray:
        return np.array([bool(owner and owner.visible_glossy) for owner in self.owners])

    def objects(self, chosen: np.ndarray) -> list[Any]:
        """The owners of the parts that a mask chooses."""
        return list({self.owners[index] for index in np.flatnonzero(chosen)} - {None})


def _shows(obj: Any) -> bool:
    return obj.visible_camera and not (obj.hide_render or obj.is_holdout or obj.is_shadow_catcher)


def tell_what_is_left_out() -> None:
    """Warns of whatever is in the scene's own render, and cannot be in a page."""
    scene = bpy.context.scene
    rendered = rendered_objects(bpy.context.view_layer)
    if scene.render.engine != "CYCLES":
        tell("the scene is not set to render with Cycles, but its light is baked with it")
    if scene.camera and scene.camera.type == "CAMERA" and scene.camera.data.dof.use_dof:
        tell("the page has no depth of field")
    tree = scene.compositing_node_group if bpy.app.version >= (5, 0) else scene.node_tree
    if scene.render.use_compositing and tree and len(tree.nodes) > 2:
        tell("what the compositor does to the render is not in the page")
    for name in sorted(
        obj.name for obj in rendered if obj.is_shadow_catcher and obj.type == "MESH"
    ):
        tell(f'"{name}" is a shadow catcher, which the page leaves out')


def cameras(shown: list[Instance]) -> list[Any]:
    """The scene's own first. One is added if there is none that a browser could follow."""
    scene = bpy.context.scene
    every = sorted(scene.objects, key=lambda obj: (obj != scene.camera, obj.name))
    usable = [obj for obj in every if obj.type == "CAMERA" and obj.data.type in ("PERSP", "ORTHO")]
    if not usable:
        tell("the scene has no perspective or orthographic camera, so it is seen from the front")
        usable = [_add_camera(_subject_box(shown))]
    elif usable[0] != scene.camera:
        tell(f'the scene has no active camera that a page can use, so "{usable[0].name}" is taken')
    return usable


def view_of(camera: Any) -> View:
    lens = camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
    frame = np.array(lens.data.view_frame(scene=bpy.context.scene))
    is_orthographic = lens.data.type == "ORTHO"
    corners = frame[:, :2] / (1 if is_orthographic else -frame[:, 2:])
    window = np.array([corners.min(axis=0), corners.max(axis=0)])
    clip = lens.data.clip_start, lens.data.clip_end
    return View(
        camera.name, np.array(lens.matrix_world.normalized()), window, is_orthographic, clip
    )


def _subject_box(parts: list[Instance]) -> np.ndarray:
    """(2, 3): round the parts, without floors and backdrops that dwarf the others."""
    boxes = np.array(sorted((p.bounds() for p in parts), key=lambda b: np.linalg.norm(b[1] - b[0])))
    lows, highs = np.minimum.accumulate(boxes[:, 0]), np.maximum.accumulate(boxes[:, 1])
    sizes, so_far = (np.linalg.norm(s, axis=1) for s in (boxes[:, 1] - boxes[:, 0], highs - lows))
    dwarfed = np.flatnonzero(sizes[1:] > _STAGE_SIZE * so_far[:-1])
    last = dwarfed[-1] if len(dwarfed) else -1
    return np.array([lows[last], highs[last]])


def _add_camera(box: np.ndarray) -> Any:
    radius = float(np.linalg.norm(box[1] - box[0])) / 2
    camera = new_camera(lens=50, clip_start=radius / 20, clip_end=radius * 1000)
    bpy.context.scene.collection.objects.link(camera)
    view = view_of(camera)
    distance = 1.1 * radius / math.sin(math.atan(view.window[1].min()))
    position = box.mean(axis=0) + distance * direction(math.radians(-60), math.radians(20))
    camera.matrix_world = Matrix(view.placed(position, box.mean(axis=0)).matrix.tolist())
    return camera


def lamps() -> list[Any]:
    """Each lamp that shines, with its place. A lamp that is instanced is there more than once."""
    rendered = rendered_objects(bpy.context.view_layer)
    return [
        (placed.object.original.data, np.array(placed.matrix_world))
        for placed in bpy.context.evaluated_depsgraph_get().object_instances
        if placed.object.type == "LIGHT" and (placed.parent or placed.object).original in rendered
        if placed.object.data.energy > 0
    ]


def lamp_spheres() -> list[tuple[np.ndarray, float]]:
    """The position and radius of each lamp that has a place."""
    return [
        (
            m[:3, 3],
            lamp.size * np.linalg.norm(m[:3, 0]) * 0.7
            if lamp.type == "AREA"
            else lamp.shadow_soft_size,
        )
        for lamp, m in lamps()
        if lamp.type != "SUN"
    ]


def ensure_light(has_glow: bool) -> None:
    """Gives a scene that has no light at all a studio, and tells of whatever it lacks."""
    scene, has_lamps = bpy.context.scene, bool(lamps())
    if not (has_lamps or has_glow or (scene.world and _gives_light(scene.world))):
        tell("the scene has no lamps and no world that gives light, so a studio lights it")
        scene.world = world_of(studio(256), backdrop=0.3)
    elif not scene.world:
        tell("the scene has no world, so its background is black, as in its render")
    elif not has_lamps:
        tell("the scene has no lamps, so its world and whatever glows light it, as in its render")


def _gives_light(world: Any) -> bool:
    """A world whose Light Path node hides its light from the camera is taken to have some."""
    nodes = world.node_tree.nodes if world.node_tree else ()
    is_tricky = any(node.type in ("LIGHT_PATH", "GROUP") for node in nodes)
    return is_tricky or not world.cycles_visibility.camera or bool(background(64).any())


def match_export(parts: list[Instance], cast: Cast) -> None:
    """Makes Cycles render the surfaces that were exported, so that none covers its own copy."""
    exported: Counter[tuple[Any, int]] = Counter()
    for part, source in zip(parts, cast.sources, strict=True):
        exported[source, part.node] += len(part.primitive.triangles)
    depsgraph = bpy.context.evaluated_depsgraph_get()

    def is_unmodified(obj: Any, count: int) -> bool:
        meshes = obj.data, obj.evaluated_get(depsgraph).data
        return len(meshes[0].loop_triangles) == count != len(meshes[1].loop_triangles)

    meshes = ((obj, count) for (obj, _), count in exported.items() if obj and obj.type == "MESH")
    as_in_viewport(unmodified={obj for obj, count in meshes if is_unmodified(obj, count)})
