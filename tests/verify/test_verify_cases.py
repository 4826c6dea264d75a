"""Materials with a known fate get the right verdict, and their errors name the right inputs."""

import bpy
import numpy as np
import pytest
from cases import BLUE, CASES, DARK, GOLD, GREY, MASK, NORMALS, RED, Case, dome, material_of
from scenes import dressed, save

from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import IGNORE_PROPERTY, VerifyOptions


@pytest.fixture
def check(scene, tmp_path):
    """Verifies the open file, after adding one object with the given shader, if any."""

    def run(shader=None, **options):
        if shader:
            Case(shader, "").build()
        (material,) = verify_blend(save(tmp_path / "a.blend"), VerifyOptions(**options)).materials
        return material

    return run


def errors(material):
    return sorted((f.input, f.code) for f in material.findings if f.severity == "error")


@pytest.mark.parametrize("name", CASES)
def test_case(check, name):
    case = CASES[name]
    material = check(case.shader)
    assert [name for name, _ in errors(material)] == sorted(case.faults)
    assert material.verdict == ("fail" if case.faults else "pass")
    assert material.coverage == 1


@pytest.mark.parametrize(
    ("name", "code", "node_type"),
    [
        ("noise_color", "PROCEDURAL", "TEX_NOISE"),
        ("ramp_recolor", "NODE_SKIPPED", "VALTORGB"),
        ("image_alpha_unlinked", "IMAGE_ALPHA", "TEX_IMAGE"),
        ("roughness_as_srgb", "COLOR_SPACE", "TEX_IMAGE"),
        ("facing_color", "VIEW_DEPENDENT", "LAYER_WEIGHT"),
        ("bump_image", "BUMP", "BUMP"),
        ("box_projection", "TEXTURE_COORDINATES", "TEX_IMAGE"),
        ("mix_two_shaders", "MIXED_SHADERS", "MIX_SHADER"),
        ("displacement_bump", "DISPLACEMENT", "DISPLACEMENT"),
    ],
)
def test_the_cause_is_named(check, name, code, node_type):
    (finding,) = check(CASES[name].shader).findings
    assert finding.code == code
    assert bpy.data.materials["Material"].node_tree.nodes[finding.node].type == node_type


def test_a_node_inside_a_group_is_named_past_a_harmless_one(check):
    def recolor(h, color):
        return h.out("Gamma", {"Color": h.out("Invert", {"Color": color}, name="Culprit")})

    (finding,) = check(lambda g: g.bsdf(Base_Color=g.group("Color", recolor, g.albedo()))).findings
    assert finding.node_path == ("Group", "Culprit")


@pytest.mark.parametrize("method", ["BUMP", "DISPLACEMENT", "BOTH"])
def test_a_lost_outline_is_told_where_the_shading_is_right(check, method):
    def inflated(g):
        offset = g.out("Displacement", {"Height": 1.0})
        g.tree.links.new(offset, g.tree.nodes["Output"].inputs["Displacement"])
        return g.bsdf(Base_Color=RED)

    dressed(material_of(inflated)).active_material.displacement_method = method
    found = [(finding.severity, finding.code) for finding in check().findings]
    assert found == [("warning", "TRUE_DISPLACEMENT")] * (method != "BUMP")


def volume(g, kind, **inputs):
    g.tree.links.new(g.out(kind, inputs), g.tree.nodes["Output"].inputs["Volume"])


def tinted_glass(g):
    volume(g, "VolumeAbsorption", Color=RED, Density=2.0)
    return g.bsdf(Transmission_Weight=1.0, Roughness=0.1)


def hidden_volume(g):
    volume(g, "VolumeAbsorption", Color=RED, Density=2.0)
    return g.bsdf()


def twice_the_same_group(g):
    first = g.group("Shader", lambda h, color: h.bsdf(Base_Color=color), g.albedo())
    second = g.out("Group", {0: g.albedo()}, node_tree=first.node.node_tree)
    return g.out("MixShader", {0: 0.5, 1: first, 2: second})


def muted_ramp(g):
    color = g.out("Invert", {"Color": g.albedo()})
    color.node.mute = True
    return g.bsdf(Base_Color=color)


MORE = {
    "subsurface": (
        lambda g: g.bsdf(Subsurface_Weight=1.0, Subsurface_Scale=0.5),
        ["Subsurface Weight"],
    ),
    "shallow subsurface": (lambda g: g.bsdf(Subsurface_Weight=1.0, Subsurface_Scale=1e-4), []),
    "diffuse roughness": (lambda g: g.bsdf(Diffuse_Roughness=1.0), ["Diffuse Roughness"]),
    "edge tint": (
        lambda g: g.bsdf(Base_Color=GOLD, Metallic=1.0, Specular_Tint=BLUE),
        ["Specular Tint"],
    ),
    "mirror colour": (
        lambda g: g.bsdf(Base_Color=g.noise(), Metallic=1.0, Roughness=0.0),
        ["Base Color"],
    ),
    "alpha": (lambda g: g.bsdf(Base_Color=RED, Alpha=g.noise()), ["Alpha"]),
    "constant alpha": (lambda g: g.bsdf(Base_Color=g.albedo(), Alpha=0.3), []),
    "emission colour": (
        lambda g: g.bsdf(Base_Color=DARK, Emission_Color=g.noise(), Emission_Strength=2.0),
        ["Emission Color"],
    ),
    "bright emission": (lambda g: g.bsdf(Emission_Color=g.albedo(), Emission_Strength=40.0), []),
    "sheen tint": (
        lambda g: g.bsdf(Base_Color=DARK, Sheen_Weight=1.0, Sheen_Tint=g.noise()),
        ["Sheen Tint"],
    ),
    "sheen weight beside a sound tint": (
        lambda g: g.bsdf(Base_Color=DARK, Sheen_Weight=0.2, Sheen_Tint=g.albedo()),
        ["Sheen Weight"],
    ),
    "sheen roughness": (
        lambda g: g.bsdf(Base_Color=DARK, Sheen_Weight=1.0, Sheen_Roughness=g.data()),
        ["Sheen Roughness"],
    ),
    "coat roughness": (
        lambda g: g.bsdf(Base_Color=DARK, Coat_Weight=1.0, Coat_Roughness=g.noise()),
        ["Coat Roughness"],
    ),
    "coat bump": (
        lambda g: g.bsdf(Coat_Weight=1.0, Coat_Roughness=0.1, Coat_Normal=g.bump(g.noise())),
        ["Coat Normal"],
    ),
    "transmission": (lambda g: g.bsdf(Transmission_Weight=g.noise()), ["Transmission Weight"]),
    "glass": (lambda g: g.bsdf(Base_Color=GOLD, Transmission_Weight=1.0, Roughness=0.0), []),
    "no specular": (lambda g: g.bsdf(Base_Color=DARK, Specular_IOR_Level=0.0), []),
    "low specular": (
        lambda g: g.bsdf(Base_Color=DARK, Roughness=0.3, Specular_IOR_Level=0.1),
        ["Specular IOR Level"],
    ),
    "the default IOR of Blender 3": (lambda g: g.bsdf(Base_Color=DARK, IOR=1.45), []),
    "object-space normals": (
        lambda g: g.bsdf(Normal=g.normal_map(g.data(NORMALS), space="OBJECT")),
        ["Normal"],
    ),
    "a weak normal map": (
        lambda g: g.bsdf(Normal=g.out("NormalMap", {"Color": g.data(NORMALS), "Strength": 0.5})),
        [],
    ),
    "vertex colours": (lambda g: g.bsdf(Base_Color=g.vertex_color()), []),
    "second UV map": (
        lambda g: g.bsdf(Base_Color=g.albedo(g.out("UVMap", uv_map=g.second_uv()))),
        [],
    ),
    "unlit": (lambda g: g.albedo(), []),
    "procedural unlit": (lambda g: g.noise(), ["Surface"]),
    "emission shader": (lambda g: g.out("Emission", {"Color": GOLD, "Strength": 3.0}), []),
    "glass shader": (lambda g: g.out("BsdfGlass"), ["Surface"]),
    "glossy shader": (lambda g: g.out("BsdfAnisotropic", {"Color": GOLD}), ["Surface"]),
    "holdout": (lambda g: g.out("Holdout"), ["Surface"]),
    "no shader": (lambda g: None, ["Surface"]),
    "mix at 0": (lambda g: g.out("MixShader", {0: 0.0, 1: g.bsdf(), 2: g.out("BsdfGlass")}), []),
    "one group twice": (twice_the_same_group, []),
    "tinted glass": (tinted_glass, ["Surface"]),
    "volume in an opaque body": (hidden_volume, []),
    "muted node": (muted_ramp, []),
    "transparency and a lost colour": (
        lambda g: g.out(
            "MixShader",
            {0: g.data(MASK), 1: g.out("BsdfTransparent"), 2: g.bsdf(Base_Color=g.noise())},
        ),
        ["Base Color", "Surface"],
    ),
}


@pytest.mark.parametrize("name", MORE)
def test_other_inputs_and_shaders(check, name):
    shader, faults = MORE[name]
    material = check(shader)
    assert [name for name, _ in errors(material)] == faults
    assert material.complete


@pytest.mark.parametrize("culled", [False, True])
def test_back_faces_count_where_they_can_be_seen(check, culled):
    def shader(g):
        color = g.mix("MIX", g.node("NewGeometry").outputs["Backfacing"], g.albedo(), DARK)
        return g.bsdf(Base_Color=color, Normal=g.normal_map(g.data(NORMALS)))

    Case(shader, "").build().active_material.use_backface_culling = culled
    material = check()
    assert errors(material) == ([] if culled else [("Base Color", "BACKFACING")])
    assert material.coverage == 1


def test_what_cycles_cannot_evaluate_is_unchecked(check):
    material = check(lambda g: g.ramp(g.out("ShaderToRGB", {0: g.out("BsdfDiffuse")})))
    assert (material.verdict, material.findings[0].code) == ("unchecked", "NOT_MEASURABLE")


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="Menu Switch came to shaders in Blender 5")
def test_a_menu_switch_is_followed(check):
    def shader(g):
        switch = g.tree.nodes.new("GeometryNodeMenuSwitch")
        switch.data_type, switch.inputs[0].default_value = "SHADER", "B"
        g.tree.links.new(g.bsdf(), switch.inputs["A"])
        g.tree.links.new(g.bsdf(Base_Color=g.noise()), switch.inputs["B"])
        return switch.outputs[0]

    assert errors(check(shader)) == [("Base Color", "PROCEDURAL")]


def test_the_default_coat_roughness_is_only_a_note(check):
    material = check(lambda g: g.bsdf(Base_Color=DARK, Coat_Weight=1.0))
    assert [(f.input, f.severity) for f in material.findings] == [("Coat Roughness", "note")]


@pytest.mark.parametrize(("interpolation", "most"), [("Linear", 1), ("Closest", 1), ("Cubic", 5.3)])
def test_sharp_large_textures_lose_nothing_to_filtering(check, interpolation, most):
    """Cycles filters sRGB codes, so its cubic filter darkens this noise by an L* of about 3.
    Where that is worst, the plain measurement finds 5.3."""
    planes = tuple(np.random.default_rng(1).choice([0.15, 0.85], (3, 1024, 1024)))

    def shader(g):
        color = g.image(planes, "sRGB", interpolation=interpolation).outputs[0]
        return g.bsdf(Base_Color=color, Roughness=g.data(planes[:1] * 3))

    assert check(shader).export_loss < most


def test_a_sharp_unlit_texture_passes(check):
    planes = tuple(np.random.default_rng(1).integers(0, 2, (3, 512, 512)).astype(float))
    assert check(lambda g: g.image(planes, "sRGB").outputs[0]).verdict == "pass"


def test_a_tint_does_not_hide_in_a_noisy_texture(check):
    planes = (np.random.default_rng(1).integers(0, 2, (1024, 1024)).astype(float),) * 3

    def shader(g):
        return g.bsdf(Base_Color=g.mix("MIX", 0.6, g.image(planes, "sRGB").outputs[0], DARK))

    assert errors(check(shader)) == [("Base Color", "NODE_SKIPPED")]


@pytest.mark.parametrize("seed", range(4))
def test_a_defect_on_half_a_per_cent_of_one_object_fails(check, seed):
    def shader(g):
        stain = g.node("Attribute", attribute_name="stain").outputs[2]
        return g.bsdf(Base_Color=g.mix("MIX", stain, g.albedo(), DARK))

    material = material_of(shader)
    for i in range(5):
        obj = dressed(material, f"Object {i}", (3 * i, 0, 0), cells=30)
        obj.scale = (1, 1, 0.01) if i == 3 else (10, 10, 10)
    stain = bpy.data.objects["Object 3"].data.attributes.new("stain", "FLOAT", "FACE")
    for face in np.random.default_rng(seed).choice(900, 5, replace=False):
        stain.data[face].value = 1
    result = check()
    assert errors(result) == [("Base Color", "NODE_SKIPPED")]
    assert result.objects[0] == "Object 3"


def test_the_affected_area_is_measured(check):
    def shader(g):
        u = g.node("SeparateXYZ", {0: g.coords()}).outputs[0]
        return g.bsdf(Base_Color=g.mix("MIX", g.math("GREATER_THAN", u, 0.75), g.albedo(), DARK))

    Case(shader, "").build().scale.z = 1e-3
    assert check().findings[0].area == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(("size", "verdict"), [(32, "fail"), (1024, "pass")])
def test_a_hard_edge_is_forgiven_only_in_a_large_enough_bake(check, tmp_path, size, verdict):
    def stripes(u, v):
        return np.sin(17 * u + 9 * v) > 0

    def baked(g):
        v, u = (np.mgrid[:size, :size] + 0.5) / size
        return g.bsdf(Base_Color=g.image((stripes(u, v),) * 3, "sRGB").outputs[0])

    def computed(g):
        phase = g.node("VectorMath", {0: g.coords(), 1: (17, 9, 0)}, operation="DOT_PRODUCT")
        return g.bsdf(Base_Color=g.math("GREATER_THAN", g.math("SINE", phase.outputs[1]), 0.0))

    obj = Case(baked, "").build()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "baked.glb"))
    obj.data.materials[0] = material_of(computed, name="Procedural")
    result = check(against=tmp_path / "baked.glb")
    assert (result.name, result.verdict) == ("Procedural", verdict)


def test_a_missing_image_is_an_error(check):
    def shader(g):
        image = bpy.data.images.new("Lost", 4, 4)
        image.source, image.filepath = "FILE", "//nowhere.png"
        return g.bsdf(Roughness=g.out("TexImage", image=image))

    assert errors(check(shader)) == [("Roughness", "MISSING_IMAGE")]


@pytest.mark.parametrize("tangents", [False, True])
def test_a_coat_normal_needs_a_tangent_space(check, tangents):
    def shader(g):
        return g.bsdf(Coat_Weight=1.0, Coat_Normal=g.normal_map(g.data(NORMALS)))

    material = check(shader, export_options={"export_tangents": tangents})
    assert errors(material) == ([] if tangents else [("Coat Normal", "NO_TANGENT_SPACE")])


def test_anisotropy_along_the_uvs_gets_a_warning_about_tangents(check):
    def shader(g):
        return g.bsdf(
            Metallic=1.0, Anisotropic=0.7, Tangent=g.out("Tangent", direction_type="UV_MAP")
        )

    findings = check(shader).findings
    found = {(f.code, f.severity) for f in findings}
    assert found == {("OTHER_MEANING", "error"), ("NO_TANGENT_SPACE", "warning")}


def test_vertex_colours_that_the_material_does_not_use_are_named(check):
    def shader(g):
        g.vertex_color()
        return g.bsdf()

    material = check(shader, export_options={"export_vertex_color": "ACTIVE"})
    assert errors(material) == [("Base Color", "VERTEX_COLORS")]


def test_a_texture_needs_uvs(check):
    mesh = Case(lambda g: g.bsdf(Roughness=g.data(GREY)), "").build().data
    mesh.uv_layers.remove(mesh.uv_layers[0])
    assert [name for name, _ in errors(check())] == ["Roughness"]


def test_a_material_on_no_area_passes_with_a_note(check):
    obj = dome(1)
    obj.data.materials.append(material_of(CASES["noise_color"].shader))
    for vertex in obj.data.vertices:
        vertex.co.y = vertex.co.z = 0
    material = check()
    assert (material.verdict, [f.code for f in material.findings]) == ("pass", ["NO_SURFACE"])


def test_ignored_codes_fail_nothing(check):
    assert check(CASES["noise_color"].shader, ignore=("PROCEDURAL",)).verdict == "pass"


def test_codes_ignored_in_the_file_fail_nothing(check):
    CASES["noise_color"].build().data.materials[0][IGNORE_PROPERTY] = "BUMP,PROCEDURAL"
    assert check().verdict == "pass"


def test_formula_sets_change_the_gap_alone(scene, tmp_path):
    Case(lambda g: g.bsdf(Base_Color=g.noise(), Coat_Weight=1.0, Coat_Roughness=0.2), "").build()
    path = save(tmp_path / "a.blend")
    spec, again, textbook = (
        verify_blend(path, VerifyOptions(formulas=name)).materials[0]
        for name in ("spec", "spec", "cook-torrance")
    )
    assert spec == again
    assert (spec.export_loss, spec.findings) == (textbook.export_loss, textbook.findings)
    assert spec.model_gap != textbook.model_gap
