"""The fingerprint of one data-block, without those that it uses."""

from collections.abc import Collection, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...blendfile import full_path
from ...nodes.graph.describe import describe
from .rna import column, custom_properties, digest, edits, elements, reference, settings

_READABLE = {
    *("ACTION", "ARMATURE", "CAMERA", "COLLECTION", "CURVE", "FONT", "KEY", "LATTICE", "LIGHT"),
    *("META", "TEXTURE"),
}
_CACHING_MODIFIERS = {
    *("CLOTH", "DYNAMIC_PAINT", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "MULTIRES"),
    *("OCEAN", "PARTICLE_SYSTEM", "SOFT_BODY"),
}
_MESH_LAYERS = tuple(  # Blender's own lists, which are all views of the attributes.
    p.identifier
    for p in bpy.types.Mesh.bl_rna.properties
    if p.type in ("COLLECTION", "POINTER")
    and p.identifier not in ("animation_data", "shape_keys", "texture_mesh")
)
_EDITING_LAYERS = (".select", ".hide", ".sculpt", ".uv_select", ".vs.", ".es.", ".pn.")
_NODES_THAT_READ_ATTRIBUTES = ("ShaderNodeAttribute", "ShaderNodeVertexColor")
_NODES_WITH_UNSEEN_INPUTS = ("ActiveCamera", "Import", "Script")
_NODES_THAT_LOOK_AROUND = ("ShaderNodeAmbientOcclusion", "ShaderNodeRaycast")


class Fingerprint(NamedTuple):
    value: int
    is_whole: bool = True
    """Whether all of it could be read. If not, `value` follows only what Blender reports."""
    is_timed: bool = False
    """It may be different in another frame."""
    looks_around: bool = False
    """Its shading depends on the rest of the scene."""
    reads_attributes: bool = False
    """Its nodes have a say in which colours and attributes a mesh is exported with."""

    @property
    def key(self) -> Hashable:
        """Equals another only if nothing can have changed."""
        return self.value if self.is_whole else object()


def fingerprint(block: Any, users: Collection[Any]) -> Fingerprint:
    match block.id_type:
        case "MATERIAL":
            own = _tree(block.node_tree) if block.node_tree else Fingerprint(0)
            uses_nodes = bpy.app.version >= (5, 0) or block.use_nodes
            facts = own.value, uses_nodes, settings(block, without=("node_tree",))
            own = own._replace(value=digest(facts))
        case "NODETREE":
            own = _tree(block)
        case "IMAGE":
            own = _image(block)
        case "MESH":
            own = _mesh(block, [user for user in users if user.id_type == "OBJECT"])
        case "OBJECT":
            own = _object(block)
        case kind if kind in _READABLE:
            is_open = getattr(block, "is_editmode", False)
            own = Fingerprint(digest(settings(block, without=("all_objects",))), not is_open)
        case kind:
            own = Fingerprint(0, is_whole=kind in ("LIBRARY", "SCENE"))
    library = block.library and stamps(block.library)
    reported = 0 if own.is_whole else edits[reference(block)]
    return own._replace(
        value=digest(block.name_full, own.value, library, reported, _driving(block)),
        is_timed=own.is_timed or bool(getattr(block, "animation_data", None)),
    )


def _driving(block: Any) -> list[str]:
    """The properties that its drivers read. A script may have set one, and told nobody."""
    holders = block, getattr(block, "node_tree", None)
    animations = filter(None, (getattr(holder, "animation_data", None) for holder in holders))
    variables = (v for one in animations for curve in one.drivers for v in curve.driver.variables)
    context = {"ACTIVE_SCENE": bpy.context.scene, "ACTIVE_VIEW_LAYER": bpy.context.view_layer}
    values = []
    for variable in variables:
        target = variable.targets[0]
        owner = context[target.context_property] if variable.type == "CONTEXT_PROP" else target.id
        with suppress(ValueError):  # The path leads nowhere, and Blender marks the driver red.
            values.append(repr(owner and owner.path_resolve(target.data_path)))
    return values


def _tree(tree: Any) -> Fingerprint:
    nodes = list(tree.nodes)
    kinds = {node.bl_idname for node in nodes}
    facts = [
        describe(tree, reference),
        [(node.name, node.label) for node in nodes if node.label],  # Findings quote them.
        [settings(node.image_user) for node in nodes if hasattr(node, "image_user")],
        [node.outputs[0].default_value[:] for node in nodes if node.type == "NORMAL"],
        [settings(item, without=("parent",)) for item in tree.interface.items_tree],
        tree.animation_data and settings(tree.animation_data),
    ]
    return Fingerprint(
        digest(facts),
        is_whole=not any(word in kind for kind in kinds for word in _NODES_WITH_UNSEEN_INPUTS),
        is_timed=bool(tree.animation_data) or any(kind.endswith("SceneTime") for kind in kinds),
        looks_around=not kinds.isdisjoint(_NODES_THAT_LOOK_AROUND)
        or any(map(_reads_other_objects, nodes)),
        reads_attributes=not kinds.isdisjoint(_NODES_THAT_READ_ATTRIBUTES),
    )


def _reads_other_objects(node: Any) -> bool:
    """A number that a mesh lacks is 0 if another object has it, and is missing if none does."""
    if node.bl_idname not in _NODES_THAT_READ_ATTRIBUTES:
        return False
    is_number = any(socket.is_linked and socket.type == "VALUE" for socket in node.outputs)
    return is_number or getattr(node, "attribute_type", "") == "VIEW_LAYER"


def _image(image: Any) -> Fingerprint:
    """Unsaved paint is not read: that would take too long after each stroke."""
    generated = [getattr(image, f"generated_{name}") for name in ("type", "width", "height")]
    facts = [
        (image.source, image.filepath, image.alpha_mode, image.colorspace_settings.name),
        (*generated, image.generated_color[:], image.use_generated_float),
        [tile.number for tile in image.tiles],
        [hash(one.packed_file.data) for one in image.packed_files],
        custom_properties(image),
    ]
    if not image.packed_files and image.source != "GENERATED":
        facts.append(stamps(image, image.source in ("SEQUENCE", "TILED")))
    is_timed = image.source in ("SEQUENCE", "MOVIE")
    return Fingerprint(digest(facts, image.is_dirty), not image.is_dirty, is_timed)


def stamps(block: Any, is_series: bool = False) -> list[tuple[str, int, int]]:
    """When a file was last written. For a series, each file whose name starts like it."""
    path = Path(full_path(block))
    start = path.stem.partition("<")[0].rstrip("0123456789")
    try:
        files = (
            [f for f in path.parent.iterdir() if f.name.startswith(start)] if is_series else [path]
        )
        return [(file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in sorted(files)]
    except OSError:
        return []


def _mesh(mesh: Any, objects: list[Any]) -> Fingerprint:
    has_weights = any(obj.vertex_groups for obj in objects)
    facts = elements(mesh.materials), settings(mesh, without=_MESH_LAYERS)
    if not (mesh.is_editmode and objects):
        return Fingerprint(digest(facts, _geometry(mesh, has_weights)))
    import bmesh

    edited = objects[0].to_mesh()  # In Edit Mode, the mesh itself is out of date.
    try:
        bmesh.from_edit_mesh(mesh).to_mesh(edited)
        return Fingerprint(digest(facts, _geometry(edited, has_weights)))
    finally:
        objects[0].to_mesh_clear()


def _geometry(mesh: Any, has_weights: bool) -> list[Any]:
    layers = [one for one in mesh.attributes if not one.name.startswith(_EDITING_LAYERS)]
    colors = mesh.color_attributes
    return [
        sorted((one.name, one.domain, one.data_type, elements(one.data)) for one in layers),
        column(mesh.polygons, "loop_start", 1, "i"),
        [(layer.name, layer.active, layer.active_render) for layer in mesh.uv_layers],
        (colors.keys(), colors.active_color_name, colors.default_color_name),
        has_weights and [[(g.group, g.weight) for g in vertex.groups] for vertex in mesh.vertices],
    ]


def _object(obj: Any) -> Fingerprint:
    has_cache = obj.rigid_body or any(
        modifier.type in _CACHING_MODIFIERS or getattr(modifier, "bakes", None)
        for modifier in obj.modifiers
    )
    return Fingerprint(
        digest(settings(obj)),
        is_whole=not (has_cache or obj.use_dynamic_topology_sculpting),
        is_timed=bool(obj.modifiers or obj.constraints or has_cache),
    )
