"""What unapplied modifiers lose is found, and what they do not lose is not."""

import math

import bpy
import pytest
from cases import RED, material_of
from checking import check, codes, exported
from reports import add, ball, nodes_set_material
from scenes import dressed, geometry_nodes, link, scatter

from gltf_brdf.verify.check import check_export
from gltf_brdf.verify.options import VerifyOptions

APPLY = {"export_apply": True}


def paint(name="Paint"):
    return material_of(lambda g: g.bsdf(Base_Color=RED), name=name)


def picture():
    return material_of(lambda g: g.bsdf(Base_Color=g.albedo()))


def modify(obj, kind, **settings):
    modifier = obj.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    return obj


def store_uvs(tree, mesh):
    store = tree.nodes.new("GeometryNodeStoreNamedAttribute")
    store.data_type, store.domain = "FLOAT2", "CORNER"
    store.inputs["Name"].default_value = "UVMap"
    tree.links.new(mesh, store.inputs[0])
    tree.links.new(tree.nodes.new("GeometryNodeInputPosition").outputs[0], store.inputs["Value"])
    return store.outputs[0]


def smooth_by_nodes(tree, mesh):
    smooth = tree.nodes.new("GeometryNodeSetShadeSmooth")
    tree.links.new(mesh, smooth.inputs[0])
    return smooth.outputs[0]


def with_rim():
    obj = modify(add("plane", paint()), "SOLIDIFY", thickness=0.001, material_offset_rim=1)
    obj.data.materials.append(paint("Rim"))


def from_nothing():
    obj = link("Made", bpy.data.meshes.new("Empty"))
    geometry_nodes(obj, lambda tree, _: tree.nodes.new("GeometryNodeMeshCube").outputs[0])
    add("cube", paint())


def with_hole():
    cutter = add("cylinder", radius=0.5, depth=3)
    modify(add("cube", paint()), "BOOLEAN", object=cutter)
    cutter.users_collection[0].objects.unlink(cutter)


def text_in_a_row():
    text = bpy.data.curves.new("Text", "FONT")
    text.materials.append(paint())
    modify(link("Text", text), "ARRAY")


def warped_and_subdivided():
    modify(modify(dressed(picture()), "SUBSURF"), "UV_WARP", scale=(3, 3))


def one_warped_copy():
    mesh = dressed(picture()).data
    modify(link("Copy", mesh, (3, 0, 0)), "UV_WARP", offset=(0.3, 0))


def transformed(**inputs):
    def build(tree, mesh):
        transform = tree.nodes.new("GeometryNodeTransform")
        for name, value in inputs.items():
            transform.inputs[name].default_value = value
        tree.links.new(mesh, transform.inputs[0])
        return transform.outputs[0]

    geometry_nodes(add("cube", paint()), build)


SHAPE, LOOK = "MODIFIER_SHAPE", "MODIFIER_LOOK"
LOSSES = {
    "array": (lambda: modify(ball(paint()), "ARRAY", count=50), [SHAPE]),
    "subdivided cube": (lambda: modify(add("cube", paint()), "SUBSURF", levels=2), [SHAPE]),
    "shifted": (lambda: transformed(Translation=(0.5, 0, 0)), [SHAPE]),
    "turned": (lambda: transformed(Rotation=(0, 0, 0.6)), [SHAPE]),
    "hole": (with_hole, [SHAPE]),
    "text": (text_in_a_row, [SHAPE]),
    "from nothing": (from_nothing, [SHAPE]),
    "scatter": (lambda: scatter(dressed(paint()), 3), ["MODIFIER_INSTANCES"]),
    "material": (nodes_set_material, [LOOK]),
    "rim": (with_rim, [LOOK]),
    "uv warp": (lambda: modify(dressed(picture()), "UV_WARP", offset=(0.3, 0)), [LOOK]),
    "uv warp and subdivision": (warped_and_subdivided, [LOOK]),
    "uv warp on a copy": (one_warped_copy, [LOOK]),
    "stored uvs": (lambda: geometry_nodes(dressed(picture()), store_uvs), [LOOK]),
    "smoothing": (lambda: geometry_nodes(add("ico_sphere", paint()), smooth_by_nodes), [LOOK]),
    "edge split": (lambda: modify(add("cube", paint(), smooth=True), "EDGE_SPLIT"), [LOOK]),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_an_error_until_the_advised_options_are_on(scene, name):
    build, expected = LOSSES[name]
    build()
    bare = exported()
    mended = exported(**APPLY, export_gn_mesh=name == "scatter")
    checked = check()
    assert codes(checked) == expected
    assert checked.unapplied.export_options.keys() >= APPLY.keys()
    assert checked.unapplied.can_be_applied
    # The same prober tells the two files apart with no word of how they were exported.
    for document, errors in ((bare, expected), (mended, [])):
        options = VerifyOptions(against=document.path)
        assert codes(check_export(document, checked.prober, {}, options)) == errors


HARMLESS = {
    "triangulate": lambda: modify(add("cube", picture()), "TRIANGULATE"),
    "simple subdivision": lambda: modify(
        add("cube", picture()), "SUBSURF", subdivision_type="SIMPLE"
    ),
    "switched off": lambda: modify(ball(paint()), "ARRAY", show_viewport=False),
    "mirror onto itself": lambda: modify(add("cube", paint()), "MIRROR", use_mirror_merge=False),
    "nodes that do nothing": lambda: geometry_nodes(ball(picture()), lambda _, mesh: mesh),
    "uv warp under plain paint": lambda: modify(ball(paint()), "UV_WARP", rotation=math.pi / 3),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_modifier_that_changes_nothing_seen_is_not_reported(scene, name):
    HARMLESS[name]()
    checked = check()
    assert codes(checked) + codes(checked, "warning") == []


@pytest.mark.parametrize("kind", ["BEVEL", "SUBSURF", "SOLIDIFY"])
def test_a_slight_change_of_shape_is_a_warning(scene, kind):
    if kind == "SUBSURF":
        modify(ball(picture()), kind)
    else:
        modify(add("cube", picture()), kind, **{"width" if kind == "BEVEL" else "thickness": 0.02})
    checked = check()
    assert (codes(checked), codes(checked, "warning")) == ([], [SHAPE])


def test_shape_keys_that_apply_modifiers_would_cost_are_named(scene):
    face = modify(ball(paint()), "ARRAY")
    plain = add("cube", paint("Plain"), location=(0, 5, 0))
    for obj in (face, plain):
        obj.shape_key_add(name="Basis")
        obj.shape_key_add(name="Smile").data[0].co.z += 1
    kept = [mesh["name"] for mesh in exported(**APPLY).json["meshes"] if "weights" in mesh]
    checked = check()
    assert kept == ["Cube"]
    assert checked.unapplied.shape_keys == ("Sphere",)
    assert not checked.findings[0].fixable
    assert "Fix" not in checked.findings[0].remedy


def test_only_the_chosen_objects_count(scene):
    modify(ball(paint()), "ARRAY")
    add("cube", paint("Other"), location=(0, 5, 0))
    assert codes(check(objects=("Cube",))) == []
    assert codes(check(materials=())) == [SHAPE]
