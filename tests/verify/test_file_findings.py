"""Findings about an export as a whole, and how they end a run."""

import bpy
import pytest
from cases import RED, material_of
from checking import check, codes
from reports import add, build, mirror_unapplied, move_uvs
from scene_parts import give_variants
from scenes import dressed, procedural, save, textured

from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import IGNORE_PROPERTY, VerifyOptions
from gltf_brdf.verify.result import Report


def exit_status(tmp_path, **options):
    file = verify_blend(save(tmp_path / "a.blend"), VerifyOptions(**options))
    return Report("", "", 0, (file,)).exit_status


@pytest.mark.parametrize("has_mesh", [False, True])
def test_no_materials_is_no_success(scene, tmp_path, has_mesh):
    if has_mesh:
        add("cube")
    assert exit_status(tmp_path) == 2
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))  # a check uses the open file up
    assert exit_status(tmp_path, ignore=("NO_MATERIALS",)) == 0


def test_an_error_on_the_file_can_be_ignored_on_the_scene(scene, tmp_path):
    mirror_unapplied()
    assert exit_status(tmp_path) == 1
    bpy.ops.wm.revert_mainfile()
    bpy.context.scene[IGNORE_PROPERTY] = "MODIFIER_SHAPE"
    assert exit_status(tmp_path) == 0


@pytest.mark.parametrize("limited", [False, True])
def test_hidden_objects_count_only_if_they_are_exported(scene, limited):
    paint = material_of(lambda g: g.bsdf(Base_Color=RED))
    dressed(paint, "Shown")
    dressed(paint, "Unrendered").hide_render = True
    guide, guides = dressed(paint, "Guide"), bpy.data.collections.new("Guides")
    scene.collection.objects.unlink(guide)
    scene.collection.children.link(guides)
    guides.objects.link(guide)
    bpy.context.view_layer.layer_collection.children[0].hide_viewport = True
    checked = check(export_options={"use_visible": limited, "use_renderable": limited})
    hidden = [f.objects for f in checked.findings if f.code == "HIDDEN_OBJECT"]
    assert hidden == ([] if limited else [("Guide", "Unrendered")])


@pytest.mark.parametrize("stretch", [1.0, 1.5])
def test_faces_that_lie_in_no_udim_tile(tmp_path, stretch):
    build("udim_tile_border", tmp_path)
    move_uvs(bpy.context.object.data.uv_layers[0], lambda u, v: (stretch * u, v))
    assert ("FACES_DROPPED" in codes(check())) == (stretch > 1)


def test_the_old_default_ior_is_noted_once(scene):
    scene.view_settings.view_transform = "Standard"
    for i in range(3):
        dressed(material_of(lambda g: g.bsdf(IOR=1.45)), location=(3 * i, 0, 0))
    assert codes(check(), "note") == ["OLD_DEFAULT_IOR"]


@pytest.mark.parametrize("applied", [False, True])
def test_each_variant_of_a_modified_mesh_is_checked(scene, tmp_path, applied):
    obj = dressed(material_of(textured))
    obj.modifiers.new("Split", "TRIANGULATE")
    rust, new = material_of(procedural, name="Rust"), material_of(textured, name="New")
    give_variants(obj, 0, Rusty=rust, Clean=new)
    options = VerifyOptions(export_options={"export_apply": applied})
    file = verify_blend(save(tmp_path / "a.blend"), options)
    verdicts = {material.name: material.verdict for material in file.materials}
    assert verdicts == {"Rust": "fail", "New": "pass", "Material": "pass"}
    is_dropped = "VARIANTS_DROPPED" in [finding.code for finding in file.findings]
    assert is_dropped == (applied and bpy.app.version >= (5, 0))


def add_particle_hair():
    add("cube").modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"


def add_cloud():
    shape = add("cube")
    shape.hide_set(True)
    bpy.ops.object.volume_add()
    bpy.context.object.modifiers.new("Cloud", "MESH_TO_VOLUME").object = shape


@pytest.mark.parametrize(
    "add_it",
    [
        add_particle_hair,
        lambda: bpy.ops.object.metaball_add(),
        lambda: bpy.ops.object.curves_random_add(),
        lambda: bpy.ops.object.grease_pencil_add(type="STROKE"),
        add_cloud,
    ],
    ids=["particle hair", "metaball", "hair curves", "grease pencil", "volume"],
)
def test_what_is_no_mesh_is_missed_unless_it_is_hidden(scene, tmp_path, add_it):
    dressed(material_of(textured), location=(5, 0, 0))
    add_it()
    name = bpy.context.object.name
    path = save(tmp_path / "a.blend")
    errors = [f for f in verify_blend(path, VerifyOptions()).findings if f.severity == "error"]
    assert [(one.code, one.objects) for one in errors] == [("NOT_A_MESH", (name,))]

    bpy.ops.wm.revert_mainfile()
    bpy.data.objects[name].hide_set(True)
    assert exit_status(tmp_path) == 0


def test_a_blank_drawing_and_an_empty_volume_are_not_missed(scene):
    dressed(material_of(textured))
    bpy.ops.object.grease_pencil_add(type="EMPTY")
    bpy.ops.object.volume_add()
    assert codes(check()) == []
