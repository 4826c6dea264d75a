"""What a pixel would show decides a verdict, and no allowance hides a defect."""

import math

import bpy
import decals
import numpy as np
import OpenImageIO as oiio
import pytest
from cases import GOLD, NORMALS, dome, material_of
from scenes import save

from gltf_brdf.gltf.document import load
from gltf_brdf.probe.meaning.fit import nearest_parameters
from gltf_brdf.probe.prober import Prober
from gltf_brdf.repair.plan.reference import Scorer, probe_reference
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.check import check_export
from gltf_brdf.verify.measure.rounds import run_together
from gltf_brdf.verify.options import VerifyOptions

Y, X = np.mgrid[:128, :128] / 128
RIBS = np.abs(np.sin(4 * np.pi * X)) ** 0.6 * (0.7 + 0.3 * np.sin(8 * np.pi * Y))
BLACK = (0.02, 0.02, 0.02, 1)  # on white, no picture shows a highlight
GRAIN = np.random.default_rng(0).uniform(0.4, 0.6, (512, 512))


@pytest.fixture
def check(scene, tmp_path):
    """The result for a dome with one shader, against a file of another or a fresh export."""

    def run(shader, exported=None, **options):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        obj = dome()
        obj.data.materials.append(material_of(exported or shader, obj))
        if exported:
            options["against"] = tmp_path / "other.glb"
            bpy.ops.export_scene.gltf(filepath=str(options["against"]))
            bpy.data.materials.remove(obj.data.materials[0])
            obj.data.materials[0] = material_of(shader, obj)
        (material,) = verify_blend(save(tmp_path / "a.blend"), VerifyOptions(**options)).materials
        return material

    return run


def errors(material):
    return [finding.input for finding in material.findings if finding.severity == "error"]


def ribbed(g):
    height = g.data((RIBS,) * 3, g.mapping(Scale=(16, 16, 16)))
    return g.bsdf(Roughness=0.7, Normal=g.out("Bump", {"Height": height, "Distance": 0.003}))


def ribs_as_normal_map(depth):
    texel = 2.6 / 16 / 128  # the dome is about 2.6 m over the top
    x, y = ((np.roll(RIBS, 1, a) - np.roll(RIBS, -1, a)) * depth / (2 * texel) for a in (1, 0))
    planes = 0.5 + 0.5 * np.stack([x, y, 1 + 0 * x]) / np.sqrt(1 + x * x + y * y)
    return lambda g: g.bsdf(
        Roughness=0.7, Normal=g.normal_map(g.data(tuple(planes), g.mapping(Scale=(16, 16, 16))))
    )


def test_a_tiled_bump_passes_as_a_normal_map_and_loses_more_the_more_that_is_damaged(check):
    maps = [ribs_as_normal_map(depth) for depth in (0.003, 0.0015, 0, -0.003)]
    losses = [check(ribbed, normals, tolerance=99).export_loss for normals in maps]
    assert losses == sorted(losses)
    assert (check(ribbed, maps[0]).verdict, errors(check(ribbed, maps[2]))) == ("pass", ["Normal"])


def test_the_detail_says_what_is_too_fine_to_count(check):
    def shader(g):
        return g.bsdf(Base_Color=g.out("TexChecker", {0: g.coords(), "Scale": 60.0}))

    def grey(g):
        return g.bsdf(Base_Color=(0.5, 0.5, 0.5, 1))

    assert [check(shader, grey, detail=d).verdict for d in (None, 0.2)] == ["fail", "pass"]


def test_a_users_jpeg_passes_as_it_is(check, tmp_path):
    oiio.ImageBuf(np.float32([RIBS, X, GRAIN[:128, :128]]).T.copy()).write(str(tmp_path / "a.jpg"))

    def shader(g):
        image = bpy.data.images.load(str(tmp_path / "a.jpg"))
        return g.bsdf(Base_Color=g.out("TexImage", {0: g.mapping(Scale=(9, 9, 9))}, image=image))

    assert check(shader).export_loss < 0.3


def test_noise_finer_than_a_pixel_passes_as_its_mean(check):
    def shader(g):
        return g.bsdf(Base_Color=g.out("TexWhiteNoise", {0: g.coords()}))

    assert check(shader, lambda g: g.bsdf(Base_Color=(0.5, 0.5, 0.5, 1))).verdict == "pass"
    assert check(shader, lambda g: g.bsdf(Base_Color=(0.35, 0.35, 0.35, 1))).verdict == "fail"


@pytest.mark.parametrize("socket", ["Base Color", "Roughness"])
def test_fine_contrast_behind_a_map_range_fails(check, socket):
    def shader(g):
        stretched = g.out("MapRange", {0: g.data((GRAIN,) * 3), 1: 0.4, 2: 0.6, 3: 0.1, 4: 0.9})
        return g.bsdf(**{"Base Color": BLACK, socket: stretched})

    assert errors(check(shader)) == [socket]


def test_the_two_readings_of_a_texture_hide_no_tint(check):
    """On black and white texels they are as far apart as they can be."""

    def times(factor):
        def shader(g):
            color = g.image((GRAIN > 0.5,) * 3, "sRGB").outputs[0]
            return g.bsdf(Base_Color=g.mix("MULTIPLY", 1.0, color, (factor, factor, factor, 1)))

        return shader

    assert check(times(1.0)).verdict == "pass"
    assert errors(check(times(1.0), times(0.6))) == ["Base Color"]


@pytest.mark.parametrize("degrees", [30, 90])
def test_tangents_from_another_uv_map_on_some_faces_fail(check, degrees):
    def shader(g):
        layers = g.obj.data.uv_layers
        uv = np.array([complex(*loop.uv) for loop in layers[0].data])
        uv[: len(uv) // 10 * 4] *= np.exp(1j * math.radians(degrees))
        layers.new(name="Other").data.foreach_set("uv", np.c_[uv.real, uv.imag].ravel())
        return g.bsdf(Normal=g.normal_map(g.data(NORMALS), uv_map="Other"))

    assert errors(check(shader)) == ["Normal"]


def test_the_rounding_of_a_normal_hides_no_tilt(check):
    def tilted(codes):
        flat = [np.full((4, 4), code / 255) for code in (128 + codes, 128, 255)]
        return lambda g: g.bsdf(Metallic=1.0, Roughness=0.1, Normal=g.normal_map(g.data(flat)))

    def plain(g):
        return g.bsdf(Metallic=1.0, Roughness=0.1)

    assert check(plain, tilted(0)).export_loss < 0.1
    assert errors(check(plain, tilted(5))) == ["Normal"]


def test_the_slack_in_a_tangent_hides_no_turn_of_the_highlight(check):
    def turned(degrees):
        def shader(g):
            along = g.out("Tangent", direction_type="UV_MAP")
            brushed = {"Anisotropic": 0.5, "Anisotropic_Rotation": degrees / 360, "Tangent": along}
            return g.bsdf(Base_Color=GOLD, Metallic=1.0, Roughness=0.3, **brushed)

        return shader

    assert "Tangent" in errors(check(turned(0), turned(25)))


def test_the_blur_of_glints_hides_no_change_of_roughness(check):
    def shader(roughness):
        fine = [np.kron(np.ones((4, 4)), plane) for plane in NORMALS]
        return lambda g: g.bsdf(
            Base_Color=BLACK,
            Roughness=roughness,
            Normal=g.normal_map(g.data(fine, g.mapping(Scale=(20, 20, 20)))),
        )

    (found,) = check(shader(0.2), shader(0.55)).findings
    assert found.input == "Roughness" and found.loss > 1.5


@pytest.mark.parametrize("kind", decals.KINDS)
def test_a_thing_one_per_cent_across_is_found(scene, tmp_path, kind):
    decals.build(kind, 0.01, range(2), tmp_path / "without.glb")
    options = VerifyOptions(against=tmp_path / "without.glb")
    results = verify_blend(save(tmp_path / "a.blend"), options).materials
    assert [result.verdict for result in results] == ["fail"] * 2


@pytest.mark.parametrize("uv_map", ["UVMap", "Second"])
def test_meshes_of_one_shape_are_no_copies_if_their_uvs_differ(scene, tmp_path, uv_map):
    """Signs on an atlas, of which only the last has a dot."""

    def shader(g):
        uv = g.node("UVMap", uv_map=uv_map).outputs[0]
        way = g.node("VectorMath", {0: uv, 1: (5.37, 0.61, 0)}, operation="DISTANCE")
        dot = g.math("LESS_THAN", way.outputs["Value"], 0.005)
        return g.bsdf(Base_Color=g.mix("MIX", dot, (1, 1, 1, 1), (0, 0, 0, 1)))

    bpy.ops.wm.read_factory_settings(use_empty=True)
    material = material_of(shader)
    for number in range(6):
        bpy.ops.mesh.primitive_plane_add(location=(3 * number, 0, 0))
        mesh = bpy.context.object.data
        mesh.materials.append(material)
        mesh.uv_layers.new(name="Second")
        for loop in mesh.uv_layers[uv_map].data:
            loop.uv.x += number
    (result,) = verify_blend(save(tmp_path / "a.blend"), VerifyOptions()).materials
    assert (errors(result), result.objects[0]) == (["Base Color"], "Plane.005")


def test_a_failure_that_is_ignored_ends_no_search_for_small_things(check):
    def shader(g):
        color = g.mix("MIX", decals.near(g, (0, 0, 1), 0.01), g.albedo(), (0, 0, 0, 1))
        return g.bsdf(Base_Color=color, Metallic=g.noise())

    assert check(shader).is_cut_short
    result = check(shader, ignore=("PROCEDURAL",))
    assert errors(result) == ["Base Color"]
    areas = {finding.input: finding.area for finding in result.findings}
    assert areas["Base Color"] < 0.001 < 0.5 < areas["Metallic"]


@pytest.mark.parametrize("kind", [decals.procedural, decals.lamp, decals.painted])
def test_a_reference_holds_the_small_things_and_prices_as_a_check_does(scene, tmp_path, kind):
    decals.build(kind, 0.01, range(2), tmp_path / "without.glb")
    prober = Prober()
    checked = check_export(load(tmp_path / "without.glb"), prober, {}, VerifyOptions(tolerance=99))
    parts = [material.measurement.measured[0] for material in checked.materials]
    for part, reference in zip(
        parts, run_together([probe_reference(p, 128, True) for p in parts], prober), strict=True
    ):
        exported = part.surface.material.at(reference.points)
        wanted = nearest_parameters(reference.sample)
        assert Scorer(reference, wanted).loss(wanted) == 0
        assert Scorer(reference, wanted).loss(exported) == pytest.approx(part.loss, 0.25)


@pytest.mark.parametrize("shape", ["monkey", "stretched"])
def test_where_tangents_part_ways_an_upside_down_normal_map_still_fails(scene, tmp_path, shape):
    def mapped(planes):
        return lambda g: g.bsdf(Roughness=0.3, Normal=g.normal_map(g.data(planes)))

    if shape == "monkey":
        bpy.ops.mesh.primitive_monkey_add()
        bpy.ops.object.shade_smooth()
    else:
        dome(6).scale = (2, 0.5, 3)
    slots = scene.objects[0].data.materials
    slots.append(None)
    files = {"flipped.glb": (NORMALS[0], 1 - NORMALS[1], NORMALS[2]), "sound.glb": NORMALS}
    for name, planes in files.items():
        slots[0] = material_of(mapped(planes))
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / name))
    prober = Prober()
    checks = (check_export(load(tmp_path / name), prober, {}, VerifyOptions()) for name in files)
    assert [checked.materials[0].result.verdict for checked in checks] == ["fail", "pass"]


@pytest.mark.parametrize("seed", range(4))
def test_a_dot_is_found_in_grain_that_differs_as_much_at_single_points(check, seed):
    fine = np.random.default_rng(0).uniform(0.2, 0.8, (256, 256))

    def tiled(g, texels):
        return g.image((texels,) * 3, "sRGB", g.mapping(Scale=(12, 12, 1))).outputs[0]

    def shader(g):
        spot = decals.spot_on(g.obj, np.random.default_rng(seed))
        dot = decals.near(g, spot, 0.01 if seed else 0)
        return g.bsdf(Base_Color=g.mix("MIX", dot, tiled(g, fine), (0.01, 0.01, 0.01, 1)))

    def coarse(g):
        return g.bsdf(Base_Color=tiled(g, fine.reshape(128, 2, 128, 2).mean(axis=(1, 3))))

    assert check(shader, coarse).verdict == ("fail" if seed else "pass")
