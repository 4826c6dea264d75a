"""A material's fingerprint follows all that shapes its look, and nothing else."""

from types import SimpleNamespace

import bpy
import pytest
from shell_scenes import add_plane, link_base_color

from gltf_brdf.session import watch
from gltf_brdf.session.fingerprint import rna


def fingerprint(material):
    return watch.exact_state({}).of_material(material).value


def linked(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_geometry_nodes(obj):
    """Returns a function that sets the modifier's one input."""
    tree = bpy.data.node_groups.new("Shift", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    name = tree.interface.new_socket("By", socket_type="NodeSocketFloat").identifier
    ends = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    tree.links.new(ends[0].outputs[0], ends[1].inputs[0])
    modifier = obj.modifiers.new("Nodes", "NODES")
    modifier.node_group = tree
    if hasattr(modifier, "properties"):
        return lambda value: setattr(getattr(modifier.properties.inputs, name), "value", value)
    return lambda value: modifier.__setitem__(name, value)


@pytest.fixture
def parts(scene):
    add_plane("Other", x=5)
    material = add_plane("Worn")
    obj = bpy.context.object
    ramp = link_base_color(material, "ShaderNodeValToRGB")
    obj.shape_key_add()
    obj.keyframe_insert("location", frame=9)
    text = linked("Text", bpy.data.curves.new("Text", "FONT"))
    text.data.materials.append(material)
    curve = linked("Path", bpy.data.curves.new("Path", "CURVE"))
    obj.modifiers.new("Curve", "CURVE").object = curve
    bpy.ops.object.armature_add()
    obj.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    instancer = linked("Instancer", None)
    instancer.instance_type = "COLLECTION"
    instancer.instance_collection = bpy.data.collections.new("Instanced")
    instancer.instance_collection.objects.link(obj)
    (strip,) = obj.animation_data.action.layers[0].strips
    return SimpleNamespace(
        material=material,
        obj=obj,
        ramp=ramp,
        text=text.data,
        instancer=instancer,
        point=curve.data.splines.new("BEZIER").bezier_points[0],
        bone=bpy.context.object.pose.bones[0],
        shape=obj.shape_key_add(),
        weights=obj.vertex_groups.new(),
        keyframe=strip.channelbags[0].fcurves[0].keyframe_points[0],
        set_input=add_geometry_nodes(obj),
    )


def test_every_edit_changes_it(parts):
    edits = [
        (parts.ramp.color_ramp.elements[0], "position", 0.3),
        (parts.ramp.inputs[0], "default_value", -1),
        (parts.ramp.inputs[0], "default_value", -2),
        (parts.ramp, "label", "Rust"),
        (parts.ramp, "mute", True),
        (parts.material.node_tree.links[0], "is_muted", True),
        (parts.material, "use_backface_culling", True),
        (parts.obj, "color", (1, 0, 0, 1)),
        (parts.obj, "name", "Renamed"),
        (parts.obj.modifiers[0], "show_viewport", False),
        (parts.shape, "value", 0.5),
        (parts.shape.data[0], "co", (4, 4, 4)),
        (parts.keyframe, "interpolation", "CONSTANT"),
        (parts.keyframe, "co", (12, 0)),
        (parts.text, "body", "Other words"),
        (parts.point, "co", (1, 2, 3)),
        (parts.bone, "location", (0, 1, 0)),
        (parts.instancer, "location", (0, 9, 0)),
        (bpy.context.scene, "frame_current", 4),
    ]
    calls = [
        lambda: parts.obj.data.uv_layers[0].uv.foreach_set("vector", [0.5] * 8),
        lambda: parts.obj.data.shade_smooth(),
        lambda: parts.set_input(2.0),
        lambda: parts.weights.add([0], 0.5, "REPLACE"),
        lambda: parts.obj.__setitem__("tint", 0.5),
        lambda: parts.obj.data.attributes.new("Wear", "FLOAT", "FACE"),
    ]
    seen = [fingerprint(parts.material)]
    for edit in [*edits, *calls]:
        edit() if callable(edit) else setattr(*edit)
        assert fingerprint(parts.material) not in seen, edit
        seen.append(fingerprint(parts.material))


def test_looking_around_and_editing_other_things_do_not(parts):
    before = fingerprint(parts.material)
    parts.ramp.location.x += 50
    parts.ramp.select = not parts.ramp.select
    parts.obj.select_set(not parts.obj.select_get())
    parts.obj.data.vertices[0].select = False
    parts.obj.modifiers[0].show_expanded = False
    bpy.data.objects["Other"].location.z = 3
    link_base_color(bpy.data.materials["Other"], "ShaderNodeTexNoise")
    linked("New", None)
    assert fingerprint(parts.material) == before

    bpy.context.view_layer.objects.active = parts.obj
    bpy.ops.object.mode_set(mode="EDIT")
    assert fingerprint(parts.material) == before


def test_ambient_occlusion_makes_it_follow_the_neighbours(parts):
    link_base_color(parts.material, "ShaderNodeAmbientOcclusion")
    before = fingerprint(parts.material)
    bpy.data.objects["Other"].location.z = 3
    assert fingerprint(parts.material) != before


def test_a_type_is_not_taken_for_one_that_had_its_address(scene):
    """Blender frees the types of a disabled add-on, and 5.2 makes new ones for each node group."""
    tree = bpy.data.node_groups.new("Custom", "ShaderNodeTree")
    kinds = [type(f"Gone{n}", (bpy.types.Node,), {"bl_label": "Gone"}) for n in range(200)]
    for kind in kinds:
        bpy.utils.register_class(kind)
        rna.settings(tree.nodes.new(kind.__name__))
    bpy.data.node_groups.remove(tree)
    for kind in kinds:
        bpy.utils.unregister_class(kind)

    for number in range(20):
        material = add_plane(f"Worn {number}")
        set_input = add_geometry_nodes(bpy.context.object)
        before = fingerprint(material)
        set_input(2.0)
        assert fingerprint(material) != before
