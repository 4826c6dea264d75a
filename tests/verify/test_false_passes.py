"""Scenes that a shortcut would pass. Each docstring gives the right outcome (model-labelled)."""

import json
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
from assets import X, Y, box, copy, grey, look, picture, read
from cases import BLUE, GOLD, RED

from gltf_brdf import api
from gltf_brdf.report import text
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

CASES = []


def case(build):
    CASES.append(build)
    return build


def save():
    return scenes.save(Path("scene.blend").resolve())


def status(**options):
    return verify_blend(save(), VerifyOptions(**options)).exit_status


def fails(**options):
    return status(**options) == 1


def document(glb):
    data = Path(glb).read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def panel(shader, cuts=0):
    bpy.ops.mesh.primitive_grid_add(size=2, x_subdivisions=cuts + 1, y_subdivisions=cuts + 1)
    bpy.context.object.data.materials.append(look("M", shader))
    return bpy.context.object


def disc(rng, width):
    x, y = rng.uniform(0.1, 0.4, 2)
    return 1.0 * (np.hypot(X - x, Y - y) < width / 2)


def blotchy(g):
    return g.bsdf(
        Base_Color=g.ramp(
            g.out("TexNoise", {0: g.coords("Object"), "Scale": 2.0}), (0.35, RED), (0.65, BLUE)
        )
    )


def settings_node(g, occlusion):
    tree = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    tree.interface.new_socket("Occlusion", socket_type="NodeSocketFloat")
    g.node("Group", {"Occlusion": occlusion}, node_tree=tree)


def geometry_nodes(obj, build):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind, inputs=None, **props):
        made = tree.nodes.new(kind)
        for name, value in props.items():
            setattr(made, name, value)
        for key, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, made.inputs[key])
            else:
                made.inputs[key].default_value = value
        return made.outputs[0] if made.outputs else None

    node("NodeGroupOutput", {0: build(node, node("NodeGroupInput"))})
    obj.modifiers.new("Nodes", "NODES").node_group = tree


@case
def misplaced_logo(rng):
    """A logo 1.5 % across, placed by Object coordinates, is lost.

    Fails, as it does with --against.
    """
    logo = picture("logo", 0.9 - 0.9 * disc(rng, 0.015), kind="PNG")
    panel(
        lambda g: g.bsdf(
            Base_Color=read(
                g, logo, g.mapping(g.coords("Object"), Location=(0.5, 0.5, 0), Scale=(0.5, 0.5, 1))
            )
        )
    )
    return fails()


@case
def logo_beside_clear_texels(rng):
    """A card loses a logo 10 % across.

    Its colour also differs where it is cut out, which nobody sees. Fails.
    """
    cut = picture("cut", np.dstack([np.full((*X.shape, 3), 0.5), 1.0 * (X < 0.5)]), kind="PNG")

    def shader(g):
        card = g.node("TexImage", image=cut)
        away = g.node(
            "VectorMath", {0: g.coords(), 1: (*rng.uniform(0.1, 0.4, 2), 0)}, operation="DISTANCE"
        ).outputs["Value"]
        is_clear = g.math("GREATER_THAN", g.out("SeparateXYZ", {0: g.coords()}), 0.55)
        ink = g.math("MAXIMUM", g.math("MULTIPLY", g.math("LESS_THAN", away, 0.05), 0.6), is_clear)
        return g.bsdf(
            Base_Color=g.mix("MIX", ink, card.outputs[0], (1, 0, 0, 1)),
            Alpha=g.math("ROUND", card.outputs[1]),
        )

    panel(shader)
    return fails()


@case
def swapped_slots(rng):
    """Two objects share a mesh, and one swaps its two colours in slots of its own.

    Apply Modifiers loses that. Fails.
    """
    red, blue = (
        look(name, lambda g, c=color: g.bsdf(Base_Color=c))
        for name, color in (("Red", RED), ("Blue", BLUE))
    )
    first = box("A", (0, 0, 0), (1, 1, 1), red, bevel=0.05)
    first.data.materials.append(blue)
    for face in rng.choice(6, 3, replace=False):
        first.data.polygons[face].material_index = 1
    second = first.copy()
    second.name, second.location.x = "B", 2
    bpy.context.scene.collection.objects.link(second)
    for slot, material in zip(second.material_slots, (blue, red), strict=True):
        slot.link, slot.material = "OBJECT", material
    bpy.ops.export_scene.gltf(filepath="stock.glb", export_apply=True)
    file = document("stock.glb")
    worn = [
        [p["material"] for p in file["meshes"][node["mesh"]]["primitives"]]
        for node in file["nodes"]
    ]
    return fails(export_options={"export_apply": True}) == (worn[0] == worn[1])


@case
def patch_from_unapplied_nodes(rng):
    """Geometry Nodes paint a patch 13 % across over the mesh's own vertex colours, and are not
    applied.

    Fails.
    """
    obj = panel(lambda g: g.bsdf(Base_Color=g.out("VertexColor", layer_name="Paint")), cuts=63)
    obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", np.tile(grey(0.8), 65 * 65)
    )

    def paint(node, geometry):
        away = node(
            "ShaderNodeVectorMath",
            {0: node("GeometryNodeInputPosition"), 1: (*rng.uniform(-0.7, 0.7, 2), 0)},
            operation="DISTANCE",
        )
        near = node(
            "ShaderNodeMath", {0: away.node.outputs["Value"], 1: 0.13}, operation="LESS_THAN"
        )
        inputs = {"Geometry": geometry, "Selection": near, "Name": "Paint", "Value": RED}
        return node("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_COLOR")

    geometry_nodes(obj, paint)
    return fails()


@case
def black_occlusion(rng):
    """A bake that went wrong left the occlusion map black.

    Under a sky every viewer draws it black. Fails.
    """
    bake = picture("ao", 0.01 * rng.random((16, 16)), data=True, kind="PNG")

    def shader(g):
        settings_node(g, g.out("SeparateColor", {0: read(g, bake)}))
        return g.bsdf(Base_Color=GOLD)

    panel(shader)
    return fails()


@case
def ignoring_one_cause(rng):
    """The colour is lost whole, to a checker.

    A faint rim light in it is ignored, which does not excuse the rest. Fails.
    """

    def shader(g):
        checker = g.out("TexChecker", {"Color1": RED, "Color2": BLUE, "Scale": rng.uniform(3, 8)})
        return g.bsdf(
            Base_Color=g.mix(
                "MIX", g.math("MULTIPLY", g.out("LayerWeight"), 0.02), checker, grey(1)
            )
        )

    panel(shader)
    return fails(ignore=("VIEW_DEPENDENT",))


@case
def named_material_is_not_exported(rng):
    """The material that was asked for is not in the file, so nothing was checked. Not exit 0."""
    panel(lambda g: g.bsdf())
    box("Hidden", (3, 0, 0), (1, 1, 1), look("Wanted", blotchy)).hide_set(True)
    return (
        api.verify(save(), materials=["Wanted"], export_options={"use_visible": True}).exit_status
        == 2
    )


@case
def object_pops_in(rng):
    """Its scale is keyed from 0, and the file is saved at full size.

    Its procedural colour is lost all the same. Fails.
    """
    obj = box("Gift", (0, 0, 0), (1, 1, 1), look("M", blotchy))
    for frame, size in ((1, 0), (10, 1)):
        obj.scale = (size,) * 3
        obj.keyframe_insert("scale", frame=frame)
    bpy.context.scene.frame_set(10)
    return fails()


@case
def object_falls_out_of_the_scene(rng):
    """With GPU Instances and a second scene, the exporter drops the statue from its scene.

    Never exit 0.
    """
    scene, plain = bpy.context.scene, look("Plain", lambda g: g.bsdf())
    forest, tree = bpy.data.objects.new("Forest", None), box("Tree", (0, 0, 0), (1, 1, 1), plain)
    scene.collection.objects.link(forest)
    tree.parent = forest
    for i in range(4):
        copy(tree, (0, 3 * i + 3, 0))
    box("Statue", (-5, 0, 0), (1, 1, 1), look("Marble", blotchy))
    other = box("Other", (0, 0, 9), (1, 1, 1), plain)
    bpy.data.scenes.new("Second").collection.objects.link(other)
    scene.collection.objects.unlink(other)
    return status(export_options={"export_gpu_instances": True}) != 0


@case
def mirrored_skinned_copy(rng):
    """A skinned copy with a scale of -1 is exported inside out, and is black in three viewers.

    Fails.
    """
    bpy.ops.object.armature_add()
    rig, glove = bpy.context.object, look("Glove", lambda g: g.bsdf(Base_Color=GOLD))
    for side in (1, -1):
        obj = box("Hand", (1.1 * side, 0, 0), (1, 1, 1), glove)
        obj.scale.x, obj.parent = side, rig
        obj.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
        obj.modifiers.new("Armature", "ARMATURE").object = rig
    return fails()


@case
def saved_selection_is_named(rng):
    """The saved export settings have Selected Objects, which leaves a failing material out.

    The result names it or its object.
    """
    box("Room", (0, 0, 0), (4, 4, 3), look("Wallpaper", blotchy))
    box("Wheel", (5, 0, 0), (1, 1, 1), look("Rubber", lambda g: g.bsdf()))
    bpy.context.scene["glTF2ExportSettings"] = {"use_selection": True}
    printed = text.render(api.verify(save()))
    return "Room" in printed or "Wallpaper" in printed


@case
def overflow_is_named(rng):
    """A Math node overflows, which stops the exporter. The message names the material."""
    panel(lambda g: g.bsdf(Roughness=g.math("EXPONENT", 1000))).active_material.name = "Culprit"
    (file,) = api.verify(save()).files  # The exporter of 4.5 computes no nodes, and so goes on.
    return file.error is None if bpy.app.version < (5, 0) else "Culprit" in file.error


@pytest.mark.parametrize("is_right", CASES)
def test_the_outcome(scene, tmp_path, monkeypatch, is_right):
    monkeypatch.chdir(tmp_path)
    assert is_right(np.random.default_rng(5))
