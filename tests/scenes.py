"""The kinds of scene that users bring. Each dresses its objects in a material that it is given.

A builder may return export options.
"""

import math
from pathlib import Path

import bpy
import numpy as np
from cases import BLUE, NORMALS, RED, dome, material_of

SCENES = {}


def kind(build):
    SCENES[build.__name__] = build
    return build


def textured(g):
    """Exports faithfully, but only passes if every point is found with the right UV and tangent."""
    return g.bsdf(Base_Color=g.albedo(), Roughness=0.3, Normal=g.normal_map(g.data(NORMALS)))


def procedural(g):
    return g.bsdf(Base_Color=g.ramp(g.noise(), (0, RED), (1, BLUE)), Roughness=0.4)


def dressed(material, name="Object", location=(0, 0, 0), cells=6):
    obj = dome(cells)
    obj.name, obj.location = name, location
    obj.data.materials.append(material)
    return obj


def link(name, data, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def save(path):
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return Path(path)


def other_material(name="Other"):
    return material_of(lambda g: g.bsdf(Base_Color=g.albedo(), Metallic=1.0), name=name)


def geometry_nodes(obj, build):
    tree = bpy.data.node_groups.new("Geometry", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    result = build(tree, tree.nodes.new("NodeGroupInput").outputs[0])
    tree.links.new(result, tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def scatter(prototype, count):
    """An object whose Geometry Nodes put `count` instances of another in a row."""

    def build(tree, _):
        line = tree.nodes.new("GeometryNodeMeshLine")
        line.inputs["Count"].default_value, line.inputs["Offset"].default_value = count, (3, 0, 0)
        info = tree.nodes.new("GeometryNodeObjectInfo")
        info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = (
            prototype,
            True,
        )
        place = tree.nodes.new("GeometryNodeInstanceOnPoints")
        tree.links.new(line.outputs[0], place.inputs["Points"])
        tree.links.new(info.outputs["Geometry"], place.inputs["Instance"])
        return place.outputs[0]

    obj = link("Scatter", bpy.data.meshes.new("Empty"), (0, 4, 0))
    geometry_nodes(obj, build)
    return obj


@kind
def several_materials(material):
    mesh = dressed(other_material()).data
    mesh.materials.append(None)
    mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", np.arange(len(mesh.polygons)) % 3)


@kind
def many_objects(material):
    for i in range(4):
        dressed(material, location=(3 * i, 0, 0), cells=3 + i)


@kind
def linked_duplicates(material):
    mesh = dressed(material).data
    for i in range(1, 4):
        link("Copy", mesh, (3 * i, 0, 0)).rotation_euler = (i, 0.3, 0)


@kind
def material_on_the_object(material):
    obj = link("Copy", dressed(other_material()).data, (3, 0, 0))
    obj.material_slots[0].link = "OBJECT"
    obj.material_slots[0].material = material


@kind
def collection_instances(material):
    collection = bpy.data.collections.new("Kit")
    for obj in (dressed(material), dressed(other_material(), "Twin")):
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    for i in range(3):
        empty = link("Instance", None, (3 * i, 1, 0))
        empty.instance_type, empty.instance_collection = "COLLECTION", collection


@kind
def geometry_node_instances(material):
    prototype = dressed(material)
    scatter(prototype, 3)
    bpy.context.scene.collection.objects.unlink(prototype)
    return {"export_gn_mesh": True, "export_apply": True}


@kind
def geometry_node_mesh(material):
    def build(tree, mesh):
        smooth = tree.nodes.new("GeometryNodeSubdivisionSurface")
        paint = tree.nodes.new("GeometryNodeSetMaterial")
        paint.inputs["Material"].default_value = material
        tree.links.new(mesh, smooth.inputs["Mesh"])
        tree.links.new(smooth.outputs[0], paint.inputs["Geometry"])
        return paint.outputs[0]

    geometry_nodes(dome(2), build)
    return {"export_apply": True}


@kind
def facing_the_active_camera(material):
    def build(tree, mesh):
        kinds = ("InputActiveCamera", "ObjectInfo", "Transform")
        camera, info, turn = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
        tree.links.new(camera.outputs[0], info.inputs[0])
        tree.links.new(info.outputs["Rotation"], turn.inputs["Rotation"])
        tree.links.new(mesh, turn.inputs[0])
        return turn.outputs[0]

    camera = bpy.context.scene.camera = link("Camera", bpy.data.cameras.new("Camera"))
    camera.rotation_euler = (0.7, 0.3, 0.5)
    geometry_nodes(dressed(material), build)
    return {"export_apply": True}


@kind
def gpu_instances(material):
    parent, first = link("Parent", None), dressed(material)
    for obj in (first, link("Copy", first.data, (3, 0, 0)), link("Copy", first.data, (6, 0, 0))):
        obj.parent = parent
    return {"export_gpu_instances": True}


@kind
def same_place(material):
    dressed(other_material(), "A")
    dressed(material, "B")
    dressed(other_material("Third"), "C")
    dressed(material, "D").data.uv_layers[0].uv[0].vector = (0.02, 0.02)


@kind
def overlapping_faces_of_one_mesh(material):
    obj = dressed(material)
    for vertex in obj.data.vertices:
        vertex.co.z = 0
    obj.modifiers.new("Row", "ARRAY").relative_offset_displace = (0.5, 0, 0)
    return {"export_apply": True}


@kind
def millimetres(material):
    dressed(material).scale = (1e-3,) * 3


@kind
def kilometres(material):
    dressed(material, location=(5000, -3000, 0)).scale = (1000,) * 3
    dressed(material, location=(0, 2000, 0))


@kind
def tiny_and_far_away(material):
    dressed(material, location=(3000, 0, 0)).scale = (1e-3,) * 3


@kind
def negative_and_uneven_scale(material):
    dressed(material).scale = (-1, 1, 1)
    dressed(material, location=(5, 0, 0)).scale = (2, 0.5, 3)
    link("Copy", dressed(material, location=(10, 0, 0)).data, (15, 0, 0)).scale = (1, -3, 0.4)


def _modified(material):
    obj = dressed(material, cells=4)
    smooth = obj.modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 1, 3
    obj.modifiers.new("Row", "ARRAY").relative_offset_displace = (1.1, 0, 0)
    obj.modifiers.new("Render only", "DISPLACE").show_viewport = False


@kind
def unapplied_modifiers(material):
    _modified(material)


@kind
def applied_modifiers(material):
    _modified(material)
    return {"export_apply": True}


def _rigged(material):
    rig = link("Rig", bpy.data.armatures.new("Rig"), (1, 2, 0))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones[0].rotation_quaternion = (math.cos(0.4), math.sin(0.4), 0, 0)
    skin = dressed(material)
    skin.parent = rig
    skin.vertex_groups.new(name="Bone").add(range(len(skin.data.vertices)), 1, "REPLACE")
    skin.modifiers.new("Rig", "ARMATURE").object = rig
    prop = dressed(material, "Prop", (4, 0, 0))
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "Bone"


@kind
def posed_rig(material):
    _rigged(material)


@kind
def posed_rig_exported_posed(material):
    _rigged(material)
    return {"export_rest_position_armature": False}


@kind
def shape_keys(material):
    obj = dressed(material)
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Tall")
    for point in key.data:
        point.co.z *= 1.6
    key.value = 0.7


@kind
def animated_object(material):
    obj = dressed(material)
    for frame in (0, 20):
        obj.location.x, obj.hide_render = frame, frame == 0
        obj.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("hide_render", frame=frame)
    bpy.context.scene.frame_set(10)


@kind
def hidden(material):
    flags = {
        "hide_render": True,
        "visible_camera": False,
        "is_shadow_catcher": True,
        "is_holdout": True,
    }
    for i, (flag, value) in enumerate({**flags, "hide_viewport": True}.items()):
        setattr(dressed(material, flag, (3 * i, 0, 0)), flag, value)
    collection = bpy.data.collections.new("Hidden")
    bpy.context.scene.collection.children.link(collection)
    collection.hide_render = True
    obj = dressed(material, "Inside", (0, 4, 0))
    bpy.context.scene.collection.objects.unlink(obj)
    collection.objects.link(obj)


@kind
def curves_and_text(material):
    bpy.ops.curve.primitive_bezier_circle_add()
    curve = bpy.context.object.data
    curve.bevel_depth, curve.render_resolution_u = 0.3, 3
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.extrude = "Aß", 0.1
    link("Text", text, (3, 0, 0))
    for data in (curve, text):
        data.materials.append(material)


@kind
def linked_library(material):
    name, library = material.name, Path(bpy.app.tempdir, "library.blend")
    obj = dressed(material)
    bpy.data.libraries.write(str(library), {obj})
    bpy.data.batch_remove([obj, obj.data, material])
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Object"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    namesake = other_material(name)
    dressed(namesake, "Object", (3, 0, 0))


@kind
def several_scenes(material):
    obj = dressed(material)
    bpy.data.scenes.new("Second").collection.objects.link(obj)
    bpy.context.scene.collection.objects.unlink(obj)
    dressed(other_material(), "First")


@kind
def render_settings(material):
    dressed(material)
    scene = bpy.context.scene
    scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    scene.view_settings.exposure = scene.cycles.film_exposure = 3
    scene.render.use_border, scene.render.border_max_x = True, 0.3
    scene.render.resolution_percentage = 25
    scene.view_layers[0].material_override = other_material()
    if bpy.app.version >= (5, 0):
        scene.compositing_node_group = bpy.data.node_groups.new("Black", "CompositorNodeTree")
    else:
        scene.use_nodes = True
        scene.node_tree.links.clear()


@kind
def saved_for_the_web(material):
    dressed(material).rotation_euler = (1, 2, 3)
    bpy.context.scene["glTF2ExportSettings"] = {
        "export_draco_mesh_compression_enable": True,
        "export_yup": False,
        "export_format": "GLTF_SEPARATE",
        "export_setting_of_another_version": 1,
    }


@kind
def degenerate_triangles(material):
    mesh = dressed(material).data
    for index in (1, 7, 8):
        mesh.vertices[index].co = mesh.vertices[0].co
    link("No material", dome(2).data, (4, 0, 0))
