"""Pictures and loss maps show what the verdict found, where it is."""

import re
from xml.etree import ElementTree

import bpy
import decals
import numpy as np
import pytest
from cases import BLUE, CASES, GOLD, RED, material_of
from rendering import opaque_colors
from scenes import SCENES, dressed, link, procedural, save

from gltf_brdf.demo import scene as demo
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import DEFAULT_TOLERANCE, VerifyOptions
from gltf_brdf.verify.pictures import canvas
from gltf_brdf.verify.pictures import draw as pictures
from gltf_brdf.verify.pictures import maps as picture_maps

WHITE = (1, 1, 1, 1)
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def draw(scene, tmp_path, monkeypatch):
    """Verifies the open file with small pictures, after adding an object with the given shader."""
    monkeypatch.setattr(canvas, "LARGEST", 64)

    def run(shader=None, **options):
        if shader:
            dressed(material_of(shader))
        options = VerifyOptions(**{"pictures": True, **options})
        return verify_blend(save(tmp_path / "a.blend"), options).materials

    return run


@pytest.fixture
def colors(tmp_path):
    """The (N, 3) sRGB colours of a PNG's opaque pixels."""
    return lambda png: opaque_colors(png, tmp_path)


def rows(loss_map):
    return np.frombuffer(loss_map.points, np.float32).reshape(-1, 7)


def failing_share(heat):
    """Yellow and red have more red than blue."""
    return (heat[:, 0] > heat[:, 2]).mean()


def lost_red(g):
    return g.bsdf(Base_Color=g.ramp(g.noise(), (0, RED), (1, (0.6, 0.05, 0.03, 1))))


def spot_at(g, centre, radius):
    """1 within `radius` of a point of the object, else 0."""
    distance = g.node("VectorMath", {0: g.coords("Object"), 1: centre}, operation="DISTANCE")
    return g.math("LESS_THAN", distance.outputs["Value"], radius)


def test_a_lost_red_is_red_in_blender_and_white_in_gltf(draw, colors):
    (material,) = draw(lost_red)
    red, green, blue = np.median(colors(material.pictures.blender), axis=0)
    assert red > 0.55 and max(green, blue) < 0.25
    white = np.median(colors(material.pictures.gltf), axis=0)
    assert white.min() > 0.7 and np.ptp(white) < 0.01
    assert np.median(colors(material.pictures.difference)) > 0.8
    assert failing_share(colors(material.pictures.loss)) == 1


@pytest.mark.parametrize(
    "name", ["plain", "mapping_carried", "normal_tangent_space", "alpha_clip", "added_emission"]
)
def test_a_faithful_material_looks_alike_on_both_sides(draw, colors, name):
    (material,) = draw(CASES[name].shader)
    blender, gltf = colors(material.pictures.blender), colors(material.pictures.gltf)
    assert len(blender) > 0.2 * 64**2 and blender.max() > 0.5
    assert np.abs(blender - gltf).mean() < 0.02
    assert failing_share(colors(material.pictures.loss)) == 0
    assert rows(material.loss_maps[0])[:, 6].max() <= DEFAULT_TOLERANCE


def test_an_unlit_colour_is_shown_by_the_neutral_tone_map(draw, colors):
    """Below its knee, PBR Neutral takes 0.04 from each channel. sRGB encodes the rest."""
    (material,) = draw(lambda g: g.out("Emission", {"Color": (0.54, 0.254, 0.14, 1)}))
    for picture in (material.pictures.blender, material.pictures.gltf):
        assert np.median(colors(picture), axis=0) == pytest.approx((0.735, 0.5, 0.349), abs=0.03)


def test_lost_transparency_shows_the_grey_backdrop_in_blender_only(draw, colors):
    def veil(g):
        return g.out("MixShader", {0: 0.02, 1: g.out("BsdfTransparent"), 2: g.bsdf(Base_Color=RED)})

    (material,) = draw(veil)
    assert np.median(np.ptp(colors(material.pictures.blender), axis=1)) < 0.06
    assert np.median(np.ptp(colors(material.pictures.gltf), axis=1)) > 0.4


@pytest.mark.parametrize("centre", [(0, 1, 0), (0, 0, -1), (-1, 0, 0)])
def test_the_view_turns_to_a_small_fault(draw, colors, centre):
    bpy.ops.mesh.primitive_uv_sphere_add(location=(5, 0, 0))
    bpy.context.object.data.materials.append(
        material_of(lambda g: g.bsdf(Base_Color=g.mix("MIX", spot_at(g, centre, 0.3), WHITE, BLUE)))
    )
    (material,) = draw()
    # The spot covers 0.3² of the ball's disc when it is seen head-on.
    assert 0.04 < failing_share(colors(material.pictures.loss)) < 0.11
    blender = colors(material.pictures.blender)
    assert 0.04 < (blender[:, 2] > blender[:, 0] + 0.2).mean() < 0.11

    table = rows(material.loss_maps[0])
    is_inside = np.linalg.norm(table[:, :3] - (5, 0, 0) - centre, axis=1) < 0.3
    assert np.array_equal(table[:, 6] > DEFAULT_TOLERANCE, is_inside)
    assert table[:, 3:6] == pytest.approx(table[:, :3] - (5, 0, 0), abs=0.12)
    assert material.loss_maps[0].spacing == pytest.approx((4 * np.pi / len(table)) ** 0.5, rel=0.02)


def test_nearer_faces_hide_those_behind(draw, colors):
    """A blue ball lies wholly inside a red one of the same mesh."""
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.7)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.object.data.materials.append(
        material_of(
            lambda g: g.bsdf(Base_Color=g.mix("MIX", spot_at(g, (0, 0, 0), 0.8), RED, BLUE))
        )
    )
    blender = colors(draw()[0].pictures.blender)
    assert (blender[:, 2] <= blender[:, 0] + 0.02).all()


@pytest.mark.parametrize("name", ["coat_tint", "mix_two_shaders", "diffuse_bsdf", "ior_alone"])
def test_a_loss_map_agrees_with_the_verdict(draw, name):
    (material,) = draw(CASES[name].shader)
    losses = rows(material.loss_maps[0])[:, 6]
    assert losses.max() == pytest.approx(material.export_loss, rel=0.1)
    assert (losses > DEFAULT_TOLERANCE).mean() == pytest.approx(material.findings[0].area, abs=0.15)


def test_a_loss_that_only_cycles_can_price_lies_where_its_cause_is(draw):
    (material,) = draw(
        lambda g: g.bsdf(Base_Color=WHITE, Diffuse_Roughness=spot_at(g, (0, 0, 1), 0.5))
    )
    table = rows(material.loss_maps[0])
    is_inside = np.linalg.norm(table[:, :3] - (0, 0, 1), axis=1) < 0.5
    assert np.array_equal(table[:, 6] > DEFAULT_TOLERANCE, is_inside)


@pytest.mark.parametrize("budget", [200_000, 640])
def test_copies_have_loss_maps_within_the_budget(draw, monkeypatch, budget):
    monkeypatch.setattr(picture_maps, "MAX_POINTS", budget)
    mesh = dressed(material_of(CASES["ramp_recolor"].shader), "Copy 0").data
    for index in range(1, 30):
        link(f"Copy {index}", mesh, (10 * index, 0, 0))
    maps = draw()[0].loss_maps
    assert len({one.object for one in maps}) == len(maps) == min(30, budget // 32)
    assert sum(len(rows(one)) for one in maps) <= budget
    for one in maps:
        assert rows(one)[:, 0].mean() == pytest.approx(10 * int(one.object[5:]), abs=0.3)
        assert rows(one)[:, 6].max() > DEFAULT_TOLERANCE


@pytest.mark.parametrize(
    "kind",
    ["geometry_node_instances", "same_place", "tiny_and_far_away", "shape_keys", "hidden"],
)
def test_surfaces_are_found_again_in_their_pose(draw, colors, kind):
    export_options = SCENES[kind](material_of(procedural))
    material = draw(export_options=export_options or {})[0]
    blender = colors(material.pictures.blender)
    assert len(blender) > 0.1 * 64**2
    assert np.median(blender[:, 1] / blender.max(axis=1).clip(0.01)) < 0.7  # from red to blue


def lobe_heights(svg):
    """For each plot, how far its two curves reach from their origin, in pixels."""
    heights = {}
    for plot in ElementTree.fromstring(svg).iterfind(f".//{SVG}svg"):
        lines = [
            np.array(re.split("[ ,]", line.get("points")), float).reshape(-1, 2)
            for line in plot.iter(f"{SVG}polyline")
        ]
        blender, _, gltf, _ = lines[-4:]  # each is followed by its stroke in the legend
        heights[plot.findtext(f"{SVG}title")] = [
            np.linalg.norm(curve - (360, 375), axis=1).max() for curve in (blender, gltf)
        ]
    return heights


def test_faithful_lobes_lie_together(draw):
    inputs = {"Metallic": 0.5, "Roughness": 0.3, "Coat_Weight": 1.0, "Coat_Roughness": 0.15}
    heights = lobe_heights(draw(lambda g: g.bsdf(Base_Color=GOLD, **inputs))[0].pictures.lobes)
    assert list(heights) == ["Specular lobe", "Clearcoat lobe"]
    for blender, gltf in heights.values():
        assert blender > 200 and blender == pytest.approx(gltf, abs=3)


def test_a_lost_ior_lowers_the_specular_lobe(draw):
    """F0 falls from 0.17 to 0.04, which is 0.6 of a decade, and a decade is 50 to 100 pixels."""
    ((blender, gltf),) = lobe_heights(draw(CASES["ior_alone"].shader)[0].pictures.lobes).values()
    assert 25 < blender - gltf < 60


def test_no_pictures_unless_asked_for(draw):
    (material,) = draw(lost_red, pictures=False)
    assert (material.pictures, material.loss_maps) == (None, ())


def test_a_picture_that_cannot_be_drawn_is_reported(draw, monkeypatch):
    monkeypatch.setattr(pictures, "_read", lambda prober, shots: {})
    with pytest.warns(UserWarning, match='"Material" has no pictures'):
        (material,) = draw(lost_red)
    assert (material.verdict, material.pictures) == ("fail", None)


def test_a_flat_mirror_shows_a_highlight(draw, colors):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.data.materials.append(material_of(lambda g: g.bsdf(Metallic=1, Roughness=0)))
    (material,) = draw()
    for picture in (material.pictures.blender, material.pictures.gltf):
        assert colors(picture).max() > 0.9 > 0.6 > np.median(colors(picture))


def test_a_material_without_a_surface_has_no_pictures(draw):
    dressed(material_of(lost_red)).data.transform(np.diag([1, 0, 0, 1]).tolist())
    (material,) = draw()
    assert (material.verdict, material.pictures, material.loss_maps) == ("pass", None, ())


def test_the_demo_has_faults_that_baking_repairs(draw, tmp_path):
    demo.build(tmp_path / "new" / "demo.blend")
    materials = verify_blend(
        tmp_path / "new" / "demo.blend", VerifyOptions(pictures=True)
    ).materials
    assert {m.name: sorted({f.code for f in m.findings}) for m in materials} == {
        "Green Marble": ["PROCEDURAL"],
        "Hammered Copper": ["BUMP"],
        "Blue Glaze": ["NODE_SKIPPED"],
        "Car Paint": [],
        "Rough Gold": [],
        "Floor Tiles": ["BUMP", "PROCEDURAL", "TEXTURE_COORDINATES"],
        "Enamel Mug": ["PROCEDURAL"],
    }
    assert all(material.pictures for material in materials)


def test_a_small_thing_is_turned_to_and_marked(draw, colors):
    def shader(g):
        dot = decals.near(g, (0.5, 0.5, 0.75), 0.01)
        return g.bsdf(Base_Color=g.mix("MIX", dot, g.albedo(), (0, 0, 0, 1)))

    dressed(material_of(shader), cells=12)
    (material,) = draw()
    assert 0 < failing_share(colors(material.pictures.loss)) < 0.03
    points = rows(material.loss_maps[0])
    marked = points[points[:, 6] > DEFAULT_TOLERANCE, :3]
    assert len(marked)
    assert np.abs(marked - (0.5, 0.5, 0.75)).max() < 0.2


def test_the_whole_asset_shows_every_copy_and_what_lies_behind_glass(scene, tmp_path, colors):
    link("Copy", dressed(material_of(lost_red)).data, (3, 0, 0))
    pane = dressed(material_of(lambda g: g.bsdf(Alpha=0.05), name="Pane"), location=(3, 0, 0.05))
    pane.scale = (0.9, 0.9, 1)
    options = VerifyOptions(overview=True)
    drawn = verify_blend(save(tmp_path / "a.blend"), options).pictures
    blender, gltf = colors(drawn.reference), colors(drawn.gltf)
    assert len(blender) == pytest.approx(len(gltf), rel=0.01)
    assert (blender[:, 0] > 1.3 * blender[:, 2]).mean() > 0.85
    assert (gltf[:, 0] > 1.3 * gltf[:, 2]).mean() == 0
