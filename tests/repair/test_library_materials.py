"""Materials as asset libraries build them, and whole assets."""

import assets
import bpy
import numpy as np
import pygltflib
import pytest
from assets import X, Y, joints, look, picture, read
from scenes import save

from gltf_brdf.api.fix import fix_job
from gltf_brdf.brdf.color import cielab, delta_e
from gltf_brdf.brdf.iridescence import film_fresnel
from gltf_brdf.gltf import materials
from gltf_brdf.gltf.document import load
from gltf_brdf.probe.material.shader import ShaderGraph
from gltf_brdf.probe.snapshot.material import read_material
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.repair.plan.effort import affordable_width
from gltf_brdf.repair.plan.inputs import feeding
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions


@pytest.fixture
def fix(scene, tmp_path):
    """Repairs the scene. Returns the result and the file's first material."""

    def run():
        path, model = save(tmp_path / "in.blend"), tmp_path / "out.glb"
        return fix_job(path, model, VerifyOptions(), FixOptions()), materials.read(load(model), 0)

    return run


def sheets(shader, count=1):
    """So many planes above each other, in one mesh."""
    material = look("Sheet", shader)
    for layer in range(count):
        bpy.ops.mesh.primitive_plane_add(location=(0.3 * layer, 0, -0.3 * layer))
        bpy.context.object.data.materials.append(material)
    bpy.ops.object.select_all(action="SELECT")
    if count > 1:
        bpy.ops.object.join()


def codes(materials):
    return {f.code for material in materials for f in material.findings if f.severity != "note"}


def grit(strength, mask=None):
    def shader(g):
        height = g.out("TexNoise", {0: g.coords("Object"), "Scale": 3000, "Detail": 2})
        amount = g.math("MULTIPLY", mask(g), strength) if mask else strength
        normal = g.out("Bump", {"Height": height, "Distance": 0.3, "Strength": amount})
        return g.bsdf(Base_Color=(0.3, 0.2, 0.1, 1), Roughness=0.3, Normal=normal)

    return shader


@pytest.mark.parametrize("strength", [0.15, 0.5, 1])
def test_relief_far_finer_than_a_pixel_gets_no_normal_map(fix, tmp_path, strength):
    sheets(grit(strength))
    result, material = fix()
    assert not material.textures and material.factor("roughness") > 0.35
    assert (result.before.verdicts, result.check.verdicts) == ({"fail"}, {"pass"})
    if strength > 0.15:  # much of such a surface faces away from any light
        shine = 0.04 * material.factor("specular") * material.factor("specular_color")[0]
        albedo = reflectance(tmp_path / "in.blend", samples=256)[0]
        assert material.factor("base_color")[0] + shine == pytest.approx(albedo, rel=0.3)


def outside_a_dot(g):
    reach = g.node("VectorMath", {0: g.coords("Object")}, operation="LENGTH").outputs["Value"]
    return g.math("GREATER_THAN", reach, 0.03)


def darker(path):
    file = pygltflib.GLTF2.load(path)
    file.materials[0].pbrMetallicRoughness.baseColorFactor[:3] = 0.1, 0.07, 0.03
    file.save(path)


@pytest.mark.parametrize(("mask", "damage"), [(outside_a_dot, None), (None, darker)])
def test_the_fit_of_steep_grain_hides_no_other_loss(fix, tmp_path, mask, damage):
    sheets(grit(0.5))
    fix()
    if damage:
        damage(tmp_path / "out.glb")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    sheets(grit(0.5, mask))
    against = VerifyOptions(against=tmp_path / "out.glb")
    assert verify_blend(save(tmp_path / "other.blend"), against).verdicts == {"fail"}


def test_a_translucent_mix_becomes_diffuse_transmission(fix):
    def leaf(g):
        front = g.out("BsdfDiffuse", {0: (0.1, 0.4, 0.1, 1)})
        back = g.out("BsdfTranslucent", {0: (0.5, 0.7, 0.1, 1)})
        return g.out("MixShader", {0: 0.3, 1: front, 2: back})

    sheets(leaf)
    result, material = fix()
    assert result.check.verdicts == {"pass"}
    assert material.factor("diffuse_transmission") == pytest.approx(0.3)
    assert material.factor("base_color") == pytest.approx((0.1, 0.4, 0.1), abs=0.01)
    assert material.factor("diffuse_transmission_color") == pytest.approx((0.5, 0.7, 0.1), abs=0.01)


@pytest.mark.parametrize("thickness", [250, 400])
def test_an_iridescent_metal_keeps_its_hue(fix, tmp_path, thickness):
    film = {"Thin_Film_Thickness": thickness, "Thin_Film_IOR": 1.6}
    sheets(lambda g: g.bsdf(Base_Color=(0.4, 0.4, 0.2, 1), Metallic=1, Roughness=0, **film))
    _, material = fix()
    color, wanted = np.c_[[0.4, 0.4, 0.2]], np.c_[list(reflectance(tmp_path / "in.blend"))]
    film = film_fresnel(color, 1.0, 1.6, material.factor("iridescence_thickness"))
    held = film if material.factor("iridescence") else color
    literal = film_fresnel(color, 1.0, 1.6, thickness)
    assert delta_e(cielab(held), cielab(wanted)) < 0.6 * delta_e(cielab(literal), cielab(wanted))


def reflectance(blend, samples=2):
    """Of the middle of the scene, from straight above and under a white sky, by Cycles."""
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("White")
    scene.world.color, scene.world.use_nodes = (1, 1, 1), True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    bpy.ops.object.camera_add(location=(0, 0, 3))
    scene.camera, scene.render.engine = bpy.context.object, "CYCLES"
    scene.camera.data.lens, scene.cycles.samples, scene.cycles.use_denoising = 500, samples, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(blend.with_suffix(".exr"))
    bpy.ops.render.render(write_still=True)
    return bpy.data.images.load(scene.render.filepath).pixels[:3]


def soft_leaf(through_mix):
    alpha = ((0.4 - np.hypot(X - 0.5, Y - 0.5)) * 128 + 0.5).clip(0, 1)
    image = picture("leaf", np.dstack([0 * X + 0.2, 0 * X + 0.6, 0 * X + 0.1, alpha]), kind="PNG")

    def shader(g):
        color = read(g, image)
        if not through_mix:
            return g.bsdf(Base_Color=color, Alpha=color.node.outputs["Alpha"])
        body, clear = g.bsdf(Base_Color=color), g.out("BsdfTransparent")
        return g.out("MixShader", {0: color.node.outputs["Alpha"], 1: clear, 2: body})

    return shader


@pytest.mark.parametrize("through_mix", [False, True])
@pytest.mark.parametrize(("count", "mode"), [(1, "BLEND"), (3, "MASK")])
def test_a_cutout_is_masked_only_where_it_overlaps_itself(fix, through_mix, count, mode):
    sheets(soft_leaf(through_mix), count)
    result, material = fix()
    assert (material.alpha_mode, result.check.verdicts) == (mode, {"pass"})
    assert through_mix or ("UNSORTED_BLEND" in codes(result.before.materials)) == (count > 1)


def test_stacked_veils_stay_blended(fix):
    image = picture("veil", np.dstack([X, X, X, 0.2 + 0.6 * Y]), kind="PNG")
    sheets(lambda g: g.bsdf(Base_Color=(c := read(g, image)), Alpha=c.node.outputs["Alpha"]), 3)
    assert fix()[1].alpha_mode == "BLEND"


@pytest.mark.parametrize(("count", "mode"), [(1, "BLEND"), (3, "MASK")])
def test_wire_that_mipmaps_would_thin_is_blended_unless_it_overlaps(fix, count, mode):
    wire = np.minimum(joints(12 * (X + Y)), joints(12 * (X - Y))) < 0.06
    image = picture("wire", np.dstack([0 * X + 0.7] * 3 + [wire]), kind="PNG")

    def fence(g):
        color = read(g, image)
        return g.bsdf(Base_Color=color, Alpha=g.math("ROUND", color.node.outputs["Alpha"]))

    sheets(fence, count)
    result, material = fix()
    assert (material.alpha_mode, result.check.verdicts) == (mode, {"pass"})


def test_a_setting_that_would_make_a_material_fail_is_taken_back(fix):
    """MASK would harden an edge that 32 texels make soft."""
    alpha = np.hypot(X - 0.5, Y - 0.5) < 0.42
    image = picture("leaf", np.dstack([X, X, X, alpha])[::16, ::16], kind="PNG")
    sheets(lambda g: g.bsdf(Base_Color=(c := read(g, image)), Alpha=c.node.outputs["Alpha"]))
    result, material = fix()
    assert "NEEDLESS_BLEND" in codes(result.before.materials)
    assert (material.alpha_mode, result.check.verdicts) == ("BLEND", {"pass"})


@pytest.mark.parametrize(("name", "most_bytes"), [("level", 1.5e6), ("chair", 4e6)])
def test_a_whole_asset_passes_and_stays_small(fix, tmp_path, name, most_bytes):
    if (name == "chair") == (bpy.app.version < (5, 0)):
        pytest.skip("the two Blenders share these, which are slow")
    assets.ASSETS[name]()
    result, _ = fix()
    assert result.check.verdicts == {"pass"}
    assert (tmp_path / "out.glb").stat().st_size < most_bytes


def test_a_material_that_passes_keeps_its_values_for_a_slight_gain(fix):
    assets.ASSETS["radio"]()
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.active_material.name != "Grille"])
    result, material = fix()
    assert (result.check.verdicts, material.factor("roughness")) == ({"pass"}, pytest.approx(0.2))


def test_slow_nodes_lower_the_size_to_which_a_bake_may_grow(scene):
    def shader(g):
        cells = g.out("TexVoronoi", {"Detail": 15, "Scale": g.out("TexVoronoi", {"Detail": 15})})
        return g.bsdf(Roughness=g.out("TexNoise"), Normal=g.out("Bump", {"Height": cells}))

    graph = ShaderGraph(read_material(look("Slow", shader)))
    widths = [affordable_width(feeding(graph, [field])) for field in ("normal", "roughness")]
    assert widths[0] < 2048 <= widths[1]
