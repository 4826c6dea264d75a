"""Repairs of single materials, judged by the final check and by rendering the exported file."""

import bpy
import numpy as np
import pytest
import reports
from cases import ALBEDO, BLUE, CASES, DARK, GOLD, MASK, NORMALS, RED, Case, wave
from rendering import levels_apart
from scenes import save

from gltf_brdf import nodes
from gltf_brdf.api.fix import fix_job
from gltf_brdf.gltf import materials
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.worker import entry


@pytest.fixture
def fix(scene, tmp_path):
    def run(shader, output="out.glb", size=None, **options):
        Case(shader, "").build()
        path = save(tmp_path / "in.blend")
        result = fix_job(path, tmp_path / output, VerifyOptions(**options), FixOptions(size=size))
        return (*result.repairs, None)[0], result.check.materials[0]

    return run


@pytest.fixture
def group_hook(scene):
    """The exporter's hooks as the worker has them, without validation."""
    entry.register()
    yield
    entry.unregister()


def exported(tmp_path):
    return materials.read(load(tmp_path / "out.glb"), 0)


def cases(bake):
    return [name for name, case in CASES.items() if case.faults and case.bake == bake]


@pytest.mark.parametrize("name", cases("yes"))
def test_a_repairable_case_passes_and_renders_like_the_original(fix, tmp_path, name):
    repair, check = fix(CASES[name].shader)
    assert (repair.applied, check.verdict) == (True, "pass")
    if "sheen" not in name:  # Blender's importer takes glTF's sheen for its own, which differs
        assert levels_apart(tmp_path / "in.blend", tmp_path / "out.glb").mean() < 2


@pytest.mark.parametrize("name", cases("approximate"))
def test_a_fit_removes_two_thirds_of_the_loss(fix, name):
    repair, _ = fix(CASES[name].shader)
    assert repair.loss_after < repair.loss_before / 3


def test_what_no_texture_can_hold_is_said(fix):
    repair, check = fix(CASES["facing_color"].shader)
    assert check.verdict == "fail"
    assert repair.loss_after < repair.loss_before
    assert any(step.startswith("No texture") for step in repair.steps)
    assert not any("Fix" in finding.remedy for finding in check.findings)


def test_a_thin_film_becomes_iridescence(fix, tmp_path):
    _, check = fix(CASES["thin_film"].shader)
    film = exported(tmp_path).json["extensions"]["KHR_materials_iridescence"]
    assert check.verdict == "pass"
    assert (film["iridescenceIor"], film["iridescenceThicknessMaximum"]) == pytest.approx(
        (2.2, 300)
    )


def checker(g, first=RED, second=BLUE):
    return g.out("TexChecker", {"Color1": first, "Color2": second, "Scale": 3.3})


def scaled(g, socket, low, high):
    return g.out("MapRange", {0: socket, 3: low, 4: high})


def group_with(g, **inputs):
    inputs = {name.replace("_", " "): value for name, value in inputs.items()}
    return g.out("Group", inputs, node_tree=nodes.ensure_group("glTF PBR"))


def tinted_glass(g):
    absorption = g.out("VolumeAbsorption", {"Color": RED, "Density": 2.0})
    g.tree.links.new(absorption, g.tree.nodes["Output"].inputs["Volume"])
    return g.bsdf(Transmission_Weight=1.0, Roughness=g.noise())


def reshaped_alpha(g):
    color, alpha = g.image((*ALBEDO, wave(1, -2, 0.2, 1.0)), "sRGB").outputs
    return g.bsdf(Base_Color=color, Alpha=g.math("POWER", alpha, 0.4))


def for_cycles_alone(g):
    g.tree.nodes["Output"].target = "CYCLES"
    return g.bsdf(Base_Color=g.noise(), Metallic=0.5)


MORE = {
    "tinted glass": tinted_glass,
    "an image's own alpha, reshaped": reshaped_alpha,
    "an output for Cycles alone": for_cycles_alone,
    "bricks with bump": lambda g: g.bsdf(
        Normal=g.bump(g.node("TexBrick", {"Scale": 2}).outputs[1])
    ),
    "hard edges": lambda g: g.bsdf(Base_Color=checker(g)),
    "fine detail": lambda g: g.bsdf(Roughness=g.out("TexNoise", {"Scale": 12.0, "Detail": 4.0})),
    "procedural bump": lambda g: g.bsdf(Roughness=0.2, Normal=g.bump(g.out("TexNoise"))),
    "object-space normals": lambda g: g.bsdf(Normal=g.normal_map(g.data(NORMALS), space="OBJECT")),
    "coat bump": lambda g: g.bsdf(Coat_Weight=1.0, Coat_Normal=g.bump(g.out("TexNoise"))),
    "coat normal map alone": lambda g: g.bsdf(
        Coat_Weight=1.0, Coat_Normal=g.normal_map(g.data(NORMALS))
    ),
    "whole coat": lambda g: g.bsdf(
        Base_Color=DARK, Coat_Weight=g.noise(), Coat_Roughness=scaled(g, g.noise(), 0.1, 0.4)
    ),
    "sheen": lambda g: g.bsdf(
        Base_Color=DARK, Sheen_Weight=g.noise(), Sheen_Roughness=scaled(g, g.noise(), 0.3, 0.8)
    ),
    "bright emission": lambda g: g.bsdf(Emission_Color=checker(g), Emission_Strength=20.0),
    "alpha beside a sound colour": lambda g: g.bsdf(Base_Color=g.albedo(), Alpha=g.noise()),
    "alpha beside a tiled colour": lambda g: g.bsdf(
        Base_Color=g.albedo(g.mapping(Scale=(2, 2, 1))), Alpha=g.noise()
    ),
    "roughness beside sound metal": lambda g: g.bsdf(Metallic=g.data(MASK), Roughness=g.noise()),
    "transmission": lambda g: g.bsdf(IOR=1.33, Transmission_Weight=g.noise()),
    "low specular": lambda g: g.bsdf(Base_Color=DARK, Roughness=0.3, Specular_IOR_Level=0.1),
    "varying IOR": lambda g: g.bsdf(Base_Color=DARK, IOR=scaled(g, g.noise(), 1.2, 2.5)),
    "radial anisotropy": lambda g: g.bsdf(Metallic=1.0, Roughness=0.4, Anisotropic=0.7),
    "painted vertices": lambda g: g.bsdf(Base_Color=g.out("Invert", {"Color": g.vertex_color()})),
    "glass": lambda g: g.out("BsdfGlass", {"Roughness": 0.2}),
    "procedural emission shader": lambda g: g.out("Emission", {"Color": checker(g)}),
    "added procedural emission": lambda g: g.out(
        "AddShader", {0: g.bsdf(Base_Color=g.albedo()), 1: g.out("Emission", {"Color": g.noise()})}
    ),
    "masked metal and paint": lambda g: g.out(
        "MixShader",
        {
            0: g.math("ROUND", g.noise()),
            1: g.bsdf(Base_Color=BLUE),
            2: g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=0.3),
        },
    ),
    "inside a group": lambda g: g.group("Shader", lambda h, c: h.bsdf(Base_Color=c), g.noise()),
    "glTF PBR": lambda g: group_with(g, Base_Color=g.noise(), Specular=g.noise(), IOR=1.8),
}


@pytest.mark.parametrize("name", MORE)
def test_more_kinds_of_material_pass_when_repaired(fix, group_hook, name):
    repair, check = fix(MORE[name])
    assert (repair.applied, check.verdict) == (True, "pass")


@pytest.mark.parametrize(
    "name",
    [
        "an image's own alpha, reshaped",
        "an output for Cycles alone",
        "coat normal map alone",
        "whole coat",
        "alpha beside a tiled colour",
        "low specular",
        "varying IOR",
        "painted vertices",
        "added procedural emission",
        "inside a group",
        "glTF PBR",
    ],
)
def test_the_saved_copy_exports_faithfully_too(fix, group_hook, tmp_path, name):
    repair, check = fix(MORE[name], "out.blend")
    assert (repair.applied, repair.at_export, check.verdict) == (True, False, "pass")
    (again,) = verify_blend(tmp_path / "out.blend", VerifyOptions()).materials
    assert (again.name, again.verdict) == ("Material (glTF)", "pass")


def test_constants_need_no_texture(fix, tmp_path):
    repair, _ = fix(lambda g: g.bsdf(Base_Color=DARK, IOR=2.4, Sheen_Weight=0.25, Sheen_Tint=GOLD))
    extensions = exported(tmp_path).json["extensions"]
    assert repair.texture_bytes == 0
    assert extensions["KHR_materials_ior"]["ior"] == pytest.approx(2.4)
    sheen = extensions["KHR_materials_sheen"]["sheenColorFactor"]
    assert np.divide(sheen, GOLD[:3]) == pytest.approx([sheen[0] / GOLD[0]] * 3)
    assert 0.05 < sheen[0] / GOLD[0] <= 0.25


def test_a_recoloured_tiling_texture_still_tiles(fix, tmp_path):
    def shader(g):
        return g.bsdf(Base_Color=g.ramp(g.data(uv=g.mapping(Scale=(9, 9, 1))), (0, RED), (1, GOLD)))

    fix(shader, size=512)
    texture = exported(tmp_path).textures["base_color"]
    assert (texture.size, texture.transform.scale) == ((64, 64), (9, 9))


def test_sound_inputs_are_untouched_and_the_size_is_obeyed(fix, tmp_path):
    fix(lambda g: g.bsdf(Base_Color=g.albedo(), Metallic=g.noise(), Roughness=g.noise()), size=200)
    material = exported(tmp_path)
    assert material.name == "Material"
    assert material.textures["base_color"].size == (64, 64)
    assert material.textures["roughness"].size == (200, 200)


def test_a_cutout_stays_a_mask_with_smooth_edges(fix, tmp_path):
    fix(lambda g: g.bsdf(Alpha=g.math("ROUND", g.noise())), size=64)
    material = exported(tmp_path)
    assert material.alpha_mode == "MASK"
    assert len(np.unique(material.textures["alpha"].texels()[..., 3])) > 2


def test_a_faithful_material_is_not_changed(fix, tmp_path):
    repair, check = fix(CASES["mapping_carried"].shader, "out.blend")
    assert (repair, check.verdict) == (None, "pass")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert [material.name for material in bpy.data.materials] == ["Material"]


def test_a_fault_beyond_repair_does_not_block_another(fix):
    def shader(g):
        return g.bsdf(Base_Color=DARK, Sheen_Weight=0.1, Normal=g.coords("Reflection"))

    repair, check = fix(shader)
    assert repair.applied
    assert [f.input for f in check.findings if f.severity == "error"] == ["Normal"]


def test_fog_is_not_baked_at_some_distance(fix):
    def shader(g):
        depth = g.out("MapRange", {0: g.node("CameraData").outputs["View Distance"], 2: 10.0})
        return g.bsdf(Base_Color=g.mix("MIX", depth, RED, BLUE))

    repair, check = fix(shader)
    assert (repair.applied, check.verdict) == (False, "fail")


def test_a_warning_is_mended_too(fix, tmp_path):
    repair, _ = fix(lambda g: g.bsdf(Base_Color=DARK, Roughness=0.3, IOR=1.56))
    assert 1 < repair.loss_before < 3
    ior = exported(tmp_path).json["extensions"]["KHR_materials_ior"]["ior"]
    assert ior == pytest.approx(1.56)


def test_an_ignored_finding_is_not_repaired(fix):
    repair, check = fix(CASES["noise_color"].shader, ignore=("PROCEDURAL",))
    assert (repair, check.verdict) == (None, "pass")


def test_a_normal_map_through_a_turned_uv_map(fix, tmp_path):
    def shader(g):
        turned = g.out("UVMap", uv_map=g.second_uv())
        return g.bsdf(Base_Color=RED, Roughness=0.3, Normal=g.normal_map(g.data(NORMALS, turned)))

    _, check = fix(shader)
    assert check.verdict == "pass"
    assert levels_apart(tmp_path / "in.blend", tmp_path / "out.glb").mean() < 2


def test_two_mappings_are_repaired_in_a_jpeg_export(fix):
    shader = CASES["metal_rough_two_mappings"].shader
    _, check = fix(shader, export_options={"export_image_format": "JPEG"})
    assert check.verdict == "pass"


@pytest.mark.parametrize(
    "name",
    [
        "alpha_opaque_blend",
        "culled_flipped_faces",
        "glass_bsdf",
        "glass_bsdf_clear",
        "mirror_unapplied",
        "nodes_set_material",
        "nodes_colour_attribute",
        "fix_adds_second_uv",
        "clip_decal",
        "udim_tile_border",
        "toon_import_group",
    ],
)
@pytest.mark.filterwarnings("ignore:exported with Apply Modifiers")
def test_what_users_reported_is_mended(tmp_path, name):
    path = reports.build(name, tmp_path)
    result = fix_job(path, tmp_path / "out.glb", VerifyOptions(), FixOptions())
    assert result.check.verdicts == {"pass"}


def test_a_missing_image_is_not_baked_in(fix):
    repair, check = fix(lambda g: g.bsdf(Base_Color=g.out("TexImage")))
    assert (repair.applied, check.verdict) == (False, "fail")
