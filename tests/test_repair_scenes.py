"""Repairs in real scenes, and the way back."""

import bpy
import numpy as np
import pytest
from cases import BLUE, RED, dome, material_of
from scenes import SCENES, dressed, geometry_nodes, link, procedural, save

from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.apply import apply
from gltf_brdf.repair.blend import fix_blend, plan_blend
from gltf_brdf.repair.originals import original_of, restore
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


def inventory():
    """All that a repair may touch."""
    objects = {
        obj.name_full: (
            obj.type,
            obj.data and obj.data.name_full,
            [(slot.link, slot.material and slot.material.name_full) for slot in obj.material_slots],
            [layer.name for layer in getattr(obj.data, "uv_layers", ())],
            [modifier.name for modifier in obj.modifiers],
            [collection.name_full for collection in obj.users_collection],
            [key for key in obj.keys() if key.startswith("gltf_brdf")],  # noqa: SIM118
        )
        for obj in bpy.data.objects
    }
    kinds = ("materials", "images", "meshes", "node_groups", "collections")
    return objects, {k: sorted(block.name_full for block in getattr(bpy.data, k)) for k in kinds}


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def verdicts(result):
    return {material.verdict for material in result.materials}


def fixed(tmp_path, output="out.blend", size=None, **options):
    path = save(tmp_path / "in.blend")
    result = fix_blend(path, tmp_path / output, VerifyOptions(**options), size)
    assert verdicts(result.check) == {"pass"}, result
    if output.endswith(".blend"):
        reopen(tmp_path / output)
    return result


def without_uvs(obj):
    obj.data.uv_layers.remove(obj.data.uv_layers[0])
    return obj


def assert_repaired_and_restored(tmp_path, export_options):
    export_options = export_options or {}
    reopen(save(tmp_path / "in.blend"))
    before = inventory()
    fixed(tmp_path, export_options=export_options)
    again = verify_blend(tmp_path / "out.blend", VerifyOptions(export_options=export_options))
    assert verdicts(again) == {"pass"}
    reopen(tmp_path / "out.blend")
    restore(bpy.data.materials)
    assert inventory() == before


@pytest.mark.parametrize("kind", SCENES)
def test_each_kind_of_scene_is_repaired_and_restored(scene, tmp_path, kind):
    assert_repaired_and_restored(tmp_path, SCENES[kind](material_of(procedural)))


def test_missing_uvs_are_added(scene, tmp_path):
    without_uvs(dressed(material_of(procedural)))
    fixed(tmp_path)
    assert bpy.data.objects["Object"].data.uv_layers.keys() == ["glTF Bake"]


def test_an_image_without_uvs_becomes_its_one_colour(scene, tmp_path):
    without_uvs(dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo()))))
    assert fixed(tmp_path).repairs[0].texture_bytes == 0


@pytest.mark.parametrize(("space", "layers"), [("Generated", 2), ("UV", 1)])
def test_overlapping_uvs_are_replaced_only_if_the_input_varies_there(
    scene, tmp_path, space, layers
):
    def shader(g):
        return g.bsdf(Base_Color=g.out("TexNoise", {"Vector": g.coords(space), "Detail": 0.0}))

    mesh = dressed(material_of(shader)).data
    folded = [(abs(2 * corner.vector.x - 1), corner.vector.y) for corner in mesh.uv_layers[0].uv]
    mesh.uv_layers[0].uv.foreach_set("vector", np.ravel(folded))
    fixed(tmp_path)
    uv_layers = bpy.data.objects["Object"].data.uv_layers
    assert len(uv_layers) == layers
    assert uv_layers[0].active_render
    assert np.allclose([corner.vector for corner in uv_layers[0].uv], folded)


def worn():
    return {obj.active_material.name for obj in bpy.data.objects}


def test_a_material_that_looks_alike_everywhere_stays_shared(scene, tmp_path):
    material = material_of(procedural)
    for i in range(3):
        dressed(material, location=(3 * i, 0, 0))
    fixed(tmp_path)
    assert (worn(), len(bpy.data.images)) == ({"Material (glTF)"}, 1)


def test_a_world_space_pattern_gives_each_copy_its_own(scene, tmp_path):
    mesh = dressed(material_of(world_space)).data
    link("Copy", mesh, (3, 0, 0))
    reopen(save(tmp_path / "in.blend"))
    before = inventory()
    fixed(tmp_path)
    assert worn() == {"Material (Object)", "Material (Copy)"}
    restore(bpy.data.materials)
    assert inventory() == before


def test_a_material_on_meshes_with_and_without_uvs(scene, tmp_path):
    material = material_of(lambda g: g.bsdf(Base_Color=g.albedo()))
    dressed(material)
    without_uvs(dressed(material, "Bare", (3, 0, 0)))
    fixed(tmp_path, "out.glb")
    written = [m["pbrMetallicRoughness"] for m in load(tmp_path / "out.glb").json["materials"]]
    assert sorted("baseColorTexture" in pbr for pbr in written) == [False, True]


def instanced_cubes(material, realize):
    def build(tree, points):
        cube, paint = (tree.nodes.new(f"GeometryNode{k}") for k in ("MeshCube", "SetMaterial"))
        cube.inputs["Size"].default_value = (0.3,) * 3
        paint.inputs["Material"].default_value = material
        place = tree.nodes.new("GeometryNodeInstanceOnPoints")
        real = tree.nodes.new("GeometryNodeRealizeInstances")
        tree.links.new(cube.outputs[0], paint.inputs[0])
        tree.links.new(points, place.inputs["Points"])
        tree.links.new(paint.outputs[0], place.inputs["Instance"])
        tree.links.new(place.outputs[0], real.inputs[0])
        return (real if realize else place).outputs[0]

    geometry_nodes(dome(1), build)
    return {"export_apply": True, "export_gn_mesh": True}


def world_space(g):
    position = g.node("NewGeometry").outputs["Position"]
    return g.bsdf(Base_Color=g.out("TexNoise", {"Vector": position, "Scale": 1.0, "Detail": 0.0}))


@pytest.mark.parametrize(
    "build",
    [
        lambda: SCENES["collection_instances"](material_of(world_space)),
        lambda: SCENES["geometry_node_instances"](material_of(world_space)),
        lambda: instanced_cubes(material_of(procedural), realize=False),
        lambda: instanced_cubes(material_of(world_space), realize=True),
    ],
    ids=["collection", "scattered object", "scattered primitive", "realized"],
)
def test_instances_that_differ_or_have_no_uvs(scene, tmp_path, build):
    assert_repaired_and_restored(tmp_path, build())


def test_object_colours_become_factors(scene, tmp_path):
    material = material_of(lambda g: g.bsdf(Base_Color=g.node("ObjectInfo").outputs["Color"]))
    for i, color in enumerate((RED, BLUE, RED)):
        dressed(material, location=(3 * i, 0, 0)).color = color
    fixed(tmp_path, "out.glb")
    json = load(tmp_path / "out.glb").json
    colors = sorted(m["pbrMetallicRoughness"]["baseColorFactor"] for m in json["materials"])
    assert np.allclose(colors, [BLUE, RED], atol=1e-4)
    assert "images" not in json


@pytest.mark.parametrize("name", ["../a/b\\c.png", "金属 100%", "x" * 63])
def test_odd_names(scene, tmp_path, name):
    dressed(material_of(procedural, name=name), name)
    fixed(tmp_path, "web/out.gltf")
    assert [m["name"] for m in load(tmp_path / "web/out.gltf").json["materials"]] == [name]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.blend", "web"]


def test_fixing_again_bakes_the_edit_and_piles_up_nothing(scene, tmp_path):
    without_uvs(dressed(material_of(procedural)))
    fixed(tmp_path)
    once, pixels = inventory(), bpy.data.images[0].pixels[:]
    ramp = original_of(bpy.data.objects[0].active_material).node_tree.nodes["Color Ramp"]
    ramp.color_ramp.elements[0].color = (0, 1, 0, 1)
    fixed(tmp_path)
    assert inventory() == once
    assert np.mean(bpy.data.images[0].pixels[:][1::4]) > np.mean(pixels[1::4]) + 0.1


def test_edits_to_a_repaired_copy_are_kept(scene, tmp_path):
    dressed(material_of(procedural))
    fixed(tmp_path)
    tree = bpy.data.objects[0].active_material.node_tree
    shader = tree.nodes["Principled BSDF"]
    shader.inputs["Roughness"].default_value = 0.125
    tree.links.new(tree.nodes["Map Range"].outputs[0], shader.inputs["Metallic"])
    fixed(tmp_path, "out.glb")
    pbr = load(tmp_path / "out.glb").json["materials"][0]["pbrMetallicRoughness"]
    assert pbr["roughnessFactor"] == 0.125
    assert {"baseColorTexture", "metallicRoughnessTexture"} <= pbr.keys()


def test_a_texture_folder_outside_the_output_leaves_no_dead_links(scene, tmp_path):
    dressed(material_of(procedural))
    fixed(tmp_path, "web/out.gltf", export_options={"export_texture_dir": "../textures"})
    again = VerifyOptions(against=tmp_path / "web/out.gltf")
    assert verdicts(verify_blend(tmp_path / "in.blend", again)) == {"pass"}


def test_relative_images_survive_saving_elsewhere(scene, tmp_path):
    dressed(material_of(lambda g: g.bsdf(Base_Color=g.albedo(), Roughness=g.noise())))
    save(tmp_path / "in.blend")
    bpy.data.images[0].unpack(method="WRITE_LOCAL")
    fixed(tmp_path, "deep/down/out.blend")
    assert verdicts(verify_blend(tmp_path / "deep/down/out.blend", VerifyOptions())) == {"pass"}


def test_a_plan_that_no_longer_fits_changes_nothing(scene, tmp_path):
    for name in ("A", "B"):
        without_uvs(dressed(material_of(procedural, name=name), name))
    _, plan = plan_blend(save(tmp_path / "in.blend"), VerifyOptions(), None)
    reopen(tmp_path / "in.blend")
    bpy.data.objects["B"].data.clear_geometry()
    before = inventory()
    with pytest.raises(BrdfError, match="changed while"):
        apply(plan)
    assert inventory() == before
