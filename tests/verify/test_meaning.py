"""Inputs are translated by what they mean: literal values fail, and the right ones pass."""

import json
import os
import re
import subprocess
import sys

import bpy
import numpy as np
import pytest
from cases import MASK, Case, Graph, material_of
from gltf_files import QUAD, sphere
from scenes import save

from gltf_brdf.brdf.algebra import dot, normalize, vector
from gltf_brdf.brdf.color import linear_to_srgb
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.gltf.primitive import Primitive
from gltf_brdf.gltf.scene import Instance
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.gltf.thickness import thickness_of
from gltf_brdf.nodes import PBR, ensure_group
from gltf_brdf.probe.cycles.standin import StandIn
from gltf_brdf.probe.material.shader import ShaderGraph
from gltf_brdf.probe.meaning.fit import nearest_parameters
from gltf_brdf.probe.meaning.volume import nearest_volume
from gltf_brdf.probe.query import Sample
from gltf_brdf.probe.snapshot.material import read_material
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

pytestmark = pytest.mark.usefixtures("scene")

UP = vector(0, 0, 1)
BRASS, SOOT = (0.9, 0.65, 0.28, 1), (0.02, 0.025, 0.03, 1)
needs_working_spaces = pytest.mark.skipif(bpy.app.version < (5, 0), reason="new in Blender 5")


def corners(mesh):
    return np.array(mesh["POSITION"], np.float32)[mesh["indices"]].T


BALL = corners(sphere(24))


def instance(positions, scale=(1, 1, 1)):
    return Instance((), 0, np.diag([*scale, 1.0]), Primitive({"POSITION": positions}))


def ball(shader, **placement):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=24, ring_count=12, **placement)
    obj = bpy.context.object
    obj.data.shade_smooth()
    obj.data.materials.append(material_of(shader, obj))
    return obj


def sample_of(shader, shape=None, **tapped):
    """With the values of what nodes compute given by the test, in the order of the taps."""
    graph = ShaderGraph(read_material(ball(shader).active_material))
    points = scatter(shape or instance(corners(QUAD)), 1)
    return Sample(graph, np.arange(1), points, list(tapped.values()))


@pytest.fixture
def check(tmp_path):
    """Verifies the open file, against an export whose material has these JSON members, if any."""

    def run(pbr=None, **extensions):
        path, model = save(tmp_path / "a.blend"), tmp_path / "a.gltf"
        bpy.ops.export_scene.gltf(
            filepath=str(model), export_format="GLTF_SEPARATE", export_tangents=True
        )
        document = json.loads(model.read_text())
        material = document["materials"][0]
        material.setdefault("pbrMetallicRoughness", {}).update(pbr or {})
        material.setdefault("extensions", {}).update(
            {f"KHR_materials_{name}": body for name, body in extensions.items()}
        )
        document["extensionsUsed"] = list(material["extensions"]) or ["KHR_materials_ior"]
        model.write_text(json.dumps(document))
        (result,) = verify_blend(path, VerifyOptions(against=model)).materials
        bpy.ops.wm.open_mainfile(filepath=str(path))  # probing has rewired it
        return result

    return run


def errors(result):
    return {finding.code for finding in result.findings if finding.severity == "error"}


def error_against_cycles(closures, p):
    """The summed difference of glTF's formulas from Cycles, as a share, over many directions."""
    light, view = np.random.default_rng(1).normal(size=(2, 3, 3000)).astype(np.float32)
    light, view = (normalize(v * np.sign(dot(v, UP)) + UP / 2) for v in (light, view))
    cycles = StandIn().reflect(closures, UP, light, view)()
    return np.abs(Shading(p, light, view).reflected - cycles).sum() / cycles.sum()


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [
        ("BsdfPrincipled", {"Metallic": 1, "Anisotropic": 0.8, "Anisotropic Rotation": 0.1}),
        ("BsdfMetallic", {"Anisotropy": 0.6, "Rotation": 0.3}),
        ("BsdfAnisotropic", {"Anisotropy": 0.5}),
        ("BsdfAnisotropic", {"Anisotropy": -0.4, "Rotation": 0.1}),
    ],
)
def test_anisotropy_shades_as_in_cycles(kind, inputs):
    def shader(g):
        return g.out(kind, {"Roughness": 0.35, **inputs}, distribution="GGX")

    sample = sample_of(shader, tangent=vector(1, 0, 0))
    assert error_against_cycles(sample.closures(), nearest_parameters(sample)) < 0.03


def test_literal_anisotropy_fails(check):
    def steel(g):
        tangent = g.out("Tangent", direction_type="UV_MAP")
        return g.bsdf(Metallic=1, Roughness=0.3, Anisotropic=0.8, Tangent=tangent)

    ball(steel)
    assert errors(check()) == {"OTHER_MEANING"}
    right = check({"roughnessFactor": 0.218}, anisotropy={"anisotropyStrength": 0.358})
    assert right.export_loss < 0.5


@pytest.mark.parametrize(("roughness", "passes"), [(0.15, False), (0.55, True)])
def test_literal_sheen_fails_only_where_the_fit_is_much_closer(check, roughness, passes):
    def velvet(g):
        sheen = {"Sheen_Weight": 1, "Sheen_Roughness": roughness}
        return g.bsdf(Base_Color=SOOT, Roughness=0.9, Sheen_Tint=(1, 0.45, 0.55, 1), **sheen)

    sample = sample_of(velvet)
    fit = nearest_parameters(sample)
    literal = Parameters.of(
        base_color=SOOT[:3],
        metallic=0,
        roughness=0.9,
        sheen_color=(1, 0.45, 0.55),
        sheen_roughness=roughness,
    )
    assert errors(check()) == (set() if passes else {"OTHER_MEANING"})
    factors = {
        "sheenColorFactor": fit.sheen_color.ravel().tolist(),
        "sheenRoughnessFactor": fit.sheen_roughness.item(),
    }
    assert check(sheen=factors).export_loss < 0.1
    assert check(sheen={}).verdict == "fail"
    fitted, copied = (error_against_cycles(sample.closures(), p) for p in (fit, literal))
    assert fitted < copied


@pytest.mark.parametrize(
    ("shape", "scale", "typical", "in_mesh", "is_solid"),
    [
        (BALL, (1, 1, 1), 2, 2, True),
        (BALL, (-3, 3, 3), 6, 2, True),
        (BALL, (1, 1, 0.02), 0.028, 1.41, False),  # half of a disc's area lies within 0.71
        (np.hstack([BALL, 0.96 * BALL[:, ::-1]]), (1, 1, 1), 0.04, 0.04, False),
        (np.hstack([BALL + 40 * i for i in range(3)]), (1, 1, 1), 2, 2, True),
        (corners(QUAD), (1, 1, 1), 1, 1, False),
    ],
    ids=["ball", "mirrored", "flattened", "shell", "marbles", "open"],
)
def test_thickness(shape, scale, typical, in_mesh, is_solid):
    body = thickness_of(instance(shape, scale))
    assert (body.typical, body.in_mesh) == pytest.approx((typical, in_mesh), rel=0.12)
    assert body.is_solid == is_solid


def glass(g):
    return g.bsdf(Base_Color=(1, 0.85, 0.6, 1), Transmission_Weight=1, Roughness=0)


def test_solid_glass_needs_its_thickness(check):
    ball(glass).scale = (0.1, 0.1, 0.1)
    assert errors(check()) == {"THICKNESS"}
    assert errors(check(volume={"thicknessFactor": 0.2})) == {"THICKNESS"}  # the world's measure
    assert check(volume={"thicknessFactor": 2}).export_loss == 0


def test_a_glass_shell_does_not(check):
    obj = ball(glass)
    obj.modifiers.new("Wall", "SOLIDIFY").thickness = 0.03
    bpy.ops.object.modifier_apply(modifier="Wall")
    assert check().export_loss == 0


def tea(g: Graph):
    absorption = g.out("VolumeAbsorption", {"Color": (0.8, 0.3, 0.05, 1), "Density": 0.5})
    g.tree.links.new(absorption, g.tree.nodes["Output"].inputs["Volume"])
    return g.bsdf(Base_Color=(1, 1, 1, 1), Transmission_Weight=1, Roughness=0, IOR=1)


def test_absorption_is_a_rate(check, tmp_path):
    factors = nearest_volume(sample_of(tea, instance(BALL)))
    color, distance = factors["attenuation_color"], factors["attenuation_distance"]
    volume = {"thicknessFactor": factors["thickness"], "attenuationDistance": distance}
    assert errors(check(volume=volume | {"attenuationColor": [0.8, 0.3, 0.05]})) == {"VOLUME"}
    assert check(volume=volume | {"attenuationColor": color}).export_loss < 0.5

    # What Cycles shows of a white world through the middle of the ball.
    bpy.ops.object.camera_add(location=(0, 0, 3))
    scene = bpy.context.scene
    scene.camera, scene.world = bpy.context.object, bpy.data.worlds.new("White")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.camera.data.lens, scene.render.engine = 2000, "CYCLES"
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.cycles.samples, scene.cycles.use_denoising = 64, False
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(tmp_path / "ball.exr")
    bpy.ops.render.render(write_still=True)
    seen = np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (-1, 4)).mean(0)[:3]
    assert np.power(color, factors["thickness"] / distance) == pytest.approx(seen, abs=0.02)


def test_each_copy_scatters_by_its_own_size(check):
    def wax(g):
        return g.bsdf(Subsurface_Weight=1, Subsurface_Scale=0.02)

    ball(wax, radius=10)
    assert check().verdict == "pass"
    small = bpy.data.objects["Sphere"].copy()
    small.location, small.scale = (100, 0, 0), (0.002,) * 3
    bpy.context.scene.collection.objects.link(small)
    result = check()
    assert errors(result) == {"SUBSURFACE"}
    assert result.objects[0] == "Sphere.001"


def worn(paint):
    def shader(g):
        parts = g.bsdf(Base_Color=paint, Roughness=0.45), g.bsdf(Base_Color=BRASS, Metallic=1)
        return g.out("MixShader", {0: g.data(MASK), 1: parts[0], 2: parts[1]})

    return shader


@pytest.mark.parametrize("paint", [SOOT, (0, 0, 0, 1), (0.6, 0.05, 0.03, 1)])
def test_a_masked_mix_becomes_plain_maps(paint):
    sample = sample_of(worn(paint), mask=np.linspace(0, 1, 3000, dtype=np.float32))
    p = nearest_parameters(sample)
    assert np.allclose(p.specular, 1, atol=1e-3)
    assert np.allclose(p.specular_color, 1, atol=1e-3)
    assert p.metallic[[0, -1]] == pytest.approx([0, 1], abs=1e-3)
    assert pytest.approx(np.array([paint, BRASS])[:, :3], abs=1e-3) == p.base_color[:, [0, -1]].T
    assert error_against_cycles(sample.closures(), p) < (0.15 if max(paint[:3]) < 0.1 else 0.3)


def test_a_glossy_coat_over_diffuse_keeps_both_colours():
    def plastic(g):
        diffuse = g.out("BsdfDiffuse", {"Color": (0.6, 0.05, 0.03, 1)})
        glossy = g.out("BsdfAnisotropic", {"Color": (1, 1, 1, 1), "Roughness": 0.3})
        return g.out("MixShader", {0: 0.06, 1: diffuse, 2: glossy})

    sample = sample_of(plastic)
    p = nearest_parameters(sample)
    assert p.metallic == pytest.approx(0, abs=1e-3)
    assert error_against_cycles(sample.closures(), p) < 0.02


def test_the_fit_of_a_soft_mask_measures_as_sound(tmp_path):
    path = save_with(worn(SOOT), tmp_path / "worn.blend")
    sample = sample_of(worn(SOOT), mask=MASK[0].ravel().astype(np.float32))
    p = nearest_parameters(sample)
    color, metallic, roughness = (
        value.reshape(-1, *MASK[0].shape) for value in (p.base_color, p.metallic, p.roughness)
    )

    def maps(g):
        packed = g.data((roughness[0], roughness[0], metallic[0]))
        _, rough, metal = g.node("SeparateColor", {0: packed}).outputs
        base = g.image(tuple(linear_to_srgb(color)), "sRGB").outputs[0]
        return g.bsdf(Base_Color=base, Roughness=rough, Metallic=metal)

    save_with(maps, tmp_path / "maps.blend")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "maps.glb"))
    (result,) = verify_blend(path, VerifyOptions(against=tmp_path / "maps.glb")).materials
    assert result.verdict == "pass"


def save_with(shader, path):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    Case(shader, "").build()
    return save(path)


@pytest.mark.parametrize(("roughness", "codes"), [(0.3, []), (0.9, ["MODEL_GAP"])])
def test_a_plainly_visible_model_gap_is_a_warning(check, roughness, codes):
    ball(lambda g: g.bsdf(Base_Color=BRASS, Metallic=1, Roughness=roughness))
    result = check()
    assert (result.verdict, [finding.code for finding in result.findings]) == ("pass", codes)


def test_smooth_brushed_metal_has_little_model_gap(check):
    ball(lambda g: g.bsdf(Metallic=1, Roughness=0.15, Anisotropic=0.8))
    assert check().model_gap < 1


def test_the_groups_anisotropy_has_no_model_gap(check):
    inputs = {"Metallic": 1, "Roughness": 0.4, "Anisotropy": 0.6, "Anisotropy Rotation": 0.7}
    ball(lambda g: g.out("Group", inputs, node_tree=ensure_group(PBR)))
    assert check().model_gap < 0.5


def in_acescg():
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)


@needs_working_spaces
def test_a_constant_in_acescg_must_be_converted(check):
    in_acescg()
    ball(lambda g: g.bsdf(Base_Color=(0.4, 0.15, 0.1, 1)))
    assert errors(check()) == {"WORKING_SPACE"}
    # By the published matrix from AP1 to Rec.709, with Bradford adaptation.
    assert check({"baseColorFactor": [0.5804, 0.1180, 0.0864, 1]}).export_loss < 0.1


@needs_working_spaces
def test_an_srgb_texture_in_acescg_is_right(check):
    in_acescg()
    ball(lambda g: g.bsdf(Base_Color=g.albedo()))
    result = check()
    assert (result.verdict, result.export_loss) == ("pass", pytest.approx(0, abs=1))


_STUDIO_SCRIPT = """
import sys, bpy
from gltf_brdf import api
from gltf_brdf.nodes.color_spaces import encoding_of, set_encoding
image = bpy.data.images.new("Image", 1, 1)
for encoding in ("data", "linear", "srgb"):
    set_encoding(image, encoding)
    assert encoding_of(image) == encoding
    print("Space:", image.colorspace_settings.name)
(checked,) = api.verify(sys.argv[1]).files[0].materials
(repair,) = api.fix(sys.argv[1], output=sys.argv[2]).repairs
assert repair.loss_after < 3 < repair.loss_before == checked.export_loss
"""


def test_a_studio_config_has_other_names_for_the_same_spaces(tmp_path):
    """It has no "Non-Color", so there the roughness map has no space until it is read, as sRGB."""
    path = save_with(lambda g: g.bsdf(Metallic=1, Roughness=g.data()), tmp_path / "a.blend")
    done = subprocess.run(
        [sys.executable, "-c", _STUDIO_SCRIPT, path, tmp_path / "a.glb"],
        env=os.environ | {"OCIO": "ocio://studio-config-latest"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert re.findall("Space: (.*)", done.stdout) == [
        "Raw",
        "Linear Rec.709 (sRGB)",
        "sRGB Encoded Rec.709 (sRGB)",
    ]
