"""The fingerprint of all that one material's result depends on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import bpy
from mathutils import Color

from ...probe.snapshot.scene import is_meshless
from ...verify.options import IGNORE_PROPERTY
from .blocks import Fingerprint, fingerprint
from .rna import custom_properties, digest, reference, settings

VIEW_SETTINGS = (
    "display_settings.display_device",
    *(f"view_settings.{name}" for name in ("view_transform", "look", "exposure", "gamma")),
)
"""A finding on the file speaks of these."""

_SCENE_PROPERTIES = ("gltf2_KHR_materials_variants", IGNORE_PROPERTY)
_UNSEEN_OBJECTS = ("CAMERA", "GREASEPENCIL", "LIGHT", "LIGHT_PROBE", "SPEAKER", "VOLUME")


class SceneState:
    """The open file as it is now. It holds data-blocks, so it must not outlive an edit.

    `known` are the fingerprints of blocks that have not changed since, and gains the rest.
    """

    def __init__(self, export_options: Mapping[str, Any], known: dict[int, Fingerprint]) -> None:
        self.export_options = export_options
        self._known = known
        self._users = bpy.data.user_map()
        self._deciding: dict[Any, set[Any]] = {}
        self._uses = defaultdict(set)
        for block, users in self._users.items():
            for user in users:
                self._uses[user].add(block)

    def of_material(self, material: Any) -> Fingerprint:
        """Its nodes and images, and the objects that wear it with all that shapes them."""
        blocks = self.needs([material, *self.wearers(material)])
        beside = {one for block in blocks if not _is_scene(block) for one in self._uses[block]}
        own = self._joined(blocks.union(*(self._attribute_needs(one) for one in beside - blocks)))
        if not own.looks_around:
            return own
        # What it sees of other objects depends on their alpha and displacement too.
        everything = self._joined(self.needs([*self._objects, *bpy.data.materials]))
        owners = bpy.context.view_layer, bpy.context.scene, bpy.context.scene.world
        named = [custom_properties(owner) for owner in owners if owner]
        return everything._replace(value=digest(everything.value, named))

    @cached_property
    def of_layout(self) -> Fingerprint:
        """All that an export depends on, but for what is inside the materials."""
        lamps = {"LIGHT"} if self.export_options.get("export_lights") else set()
        seen = [o for o in self._objects if o.type not in _UNSEEN_OBJECTS or o.type in lamps]
        missed = set(filter(is_meshless, self._objects))  # It counts only that they are there.
        own = self._joined(self.needs(seen) | missed)
        names = sorted((reference(one), one.name_full) for one in bpy.data.materials)
        view = [bpy.context.scene.path_resolve(path) for path in VIEW_SETTINGS]
        return own._replace(value=digest(own.value, names, view))

    def wearers(self, material: Any) -> set[Any]:
        """The objects that may show it: by a slot, a variant, a modifier or an instance."""
        users = _reach([material], lambda block: () if _is_scene(block) else self._users[block])
        return {block for block in users if block.id_type == "OBJECT"}

    def needs(self, blocks: Iterable[Any]) -> set[Any]:
        """The blocks and all that they use, short of other materials and of a scene's content."""

        def used(block: Any) -> Iterable[Any]:
            found = () if _is_scene(block) else self._uses[block]
            return (one for one in found if one.id_type != "MATERIAL")

        return _reach(blocks, used)

    def of_block(self, block: Any) -> Fingerprint:
        if reference(block) not in self._known:
            self._known[reference(block)] = fingerprint(block, self._users[block])
        return self._known[reference(block)]

    def _attribute_needs(self, material: Any) -> set[Any]:
        """A mesh has one set of exported colours, which all its materials decide between them."""
        if material not in self._deciding:
            blocks = self.needs([material])
            trees = (block for block in blocks if block.id_type in ("MATERIAL", "NODETREE"))
            readers = {tree for tree in trees if self.of_block(tree).reads_attributes}
            self._deciding[material] = readers and readers | {material}
        return self._deciding[material]

    def _joined(self, blocks: set[Any]) -> Fingerprint:
        parts = [self.of_block(block) for block in blocks]
        values = sorted(part.value for part in parts)
        places = sorted(digest(self._places[block]) for block in blocks if block in self._places)
        is_timed = any(part.is_timed for part in parts)
        return Fingerprint(
            digest(values, places, self._setup, is_timed and self._time),
            all(part.is_whole for part in parts),
            is_timed,
            any(part.looks_around for part in parts),
        )

    @cached_property
    def _objects(self) -> set[Any]:
        return {obj for scene in bpy.data.scenes for obj in scene.objects}

    @cached_property
    def _places(self) -> dict[Any, list[Any]]:
        """For each object, what decides whether the exporter takes it."""
        layer, places = bpy.context.view_layer, defaultdict(list)
        by_selection = self.export_options.get("use_selection")
        for obj in layer.objects:
            places[obj].append(
                (obj.name_full, obj.visible_get(), by_selection and obj.select_get())
            )

        def walk(branch: Any, path: tuple[Any, ...]) -> None:
            collection = branch.collection
            path += (collection.name_full, collection.hide_render, branch.exclude)
            for obj in collection.objects:
                places[obj].append(path)
            for child in branch.children:
                walk(child, path)

        for scene in bpy.data.scenes:
            own_layer = layer if scene == bpy.context.scene else scene.view_layers[0]
            walk(own_layer.layer_collection, (scene.name_full,))
        return places

    @cached_property
    def _setup(self) -> int:
        """What holds for every object."""
        context, options = bpy.context, self.export_options
        scene, exporter = context.scene, context.preferences.addons.get("io_scene_gltf2")
        active = context.view_layer.active_layer_collection.name
        return digest(
            repr(sorted(options.items())),
            (scene.name_full, options.get("use_active_collection") and active),
            (scene.unit_settings.scale_length, scene.render.use_simplify),
            (scene.render.simplify_subdivision, scene.render.engine),
            [one for one in custom_properties(scene) if one[0].startswith(_SCENE_PROPERTIES)],
            Color((1, 2, 4)).from_scene_linear_to_rec709_linear()[:],
            exporter and settings(exporter.preferences),
        )

    @cached_property
    def _time(self) -> list[Any]:
        return [
            (scene.frame_current_final, scene.frame_start, scene.frame_end, scene.render.fps)
            for scene in bpy.data.scenes
        ]


def _is_scene(block: Any) -> bool:
    return block.id_type == "SCENE"


def _reach(start: Iterable[Any], neighbours: Callable[[Any], Iterable[Any]]) -> set[Any]:
    found = set(start)
    queue = list(found)
    while queue:
        new = set(neighbours(queue.pop())) - found
        found |= new
        queue += new
    return found
