"""The light map's layout, and Cycles' light in it against closed forms."""

import math

import bpy
import numpy as np
import pytest
from gltf_files import File, sphere
from look_scenes import box, lamp, paint, solid, world

from gltf_brdf.bake.cycles import panorama
from gltf_brdf.bake.cycles.denoise import smoothed
from gltf_brdf.bake.cycles.irradiance import Meter
from gltf_brdf.bake.cycles.render import take_over
from gltf_brdf.bake.lightmap.baker import bake_light_map
from gltf_brdf.bake.lightmap.charts import charts_of
from gltf_brdf.bake.lightmap.layout import Demand, lay_out
from gltf_brdf.bake.lightmap.painter import LightMap
from gltf_brdf.bake.lightmap.seams import stitch
from gltf_brdf.bake.lightmap.surface import Spots, Surface
from gltf_brdf.bake.lightmap.texels import samples_of
from gltf_brdf.exporter.run import export
from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.imaging.raster import hidden_texels
from gltf_brdf.imaging.uv import uv_areas
from gltf_brdf.progress import silent


def flattened(file, folder):
    surface = Surface(instances(load(file.save(folder / "in.glb"))))
    charts = charts_of(surface, np.ones(len(surface.parts), bool))
    return surface, charts, np.tile([True, False], (len(charts.extents), 1))


def test_texels_go_where_they_are_asked_for_and_the_cut_pieces_fill_their_triangles(tmp_path):
    file = File()
    file.show()
    _, charts, sides = flattened(file, tmp_path)
    points = samples_of(lay_out(charts, sides, 64**2, None)).one_each()
    density = np.where((np.abs(points.places - 0.5) < 0.1).all(axis=1), 10.0, 1.0)
    layout = lay_out(
        charts, sides, 128**2, Demand(points.charts, points.places, np.c_[density, density])
    )

    rows, weights = layout.pieces
    flat = weights @ charts.flat[rows]
    assert uv_areas(flat).sum() == pytest.approx(1)
    assert not hidden_texels(layout.corners[0], layout.side).any()
    is_middle = (np.abs(flat.mean(axis=1) - 0.5) < 0.1).all(axis=1)
    texels = uv_areas(layout.corners[0])
    assert texels.sum() == pytest.approx(128**2, rel=0.1)
    assert texels[is_middle].sum() > 0.3 * texels.sum()  # on 4 % of the area
    centres = layout.locate(rows, weights.mean(axis=1))
    assert centres == pytest.approx(layout.corners.mean(axis=2), abs=1e-3)


def test_copies_and_backs_get_texels_of_their_own_however_small(tmp_path):
    file = File()
    file.show(sphere(12))
    file.root(mesh=0, translation=[3, 0, 0], scale=[1e-3] * 3)
    _, charts, sides = flattened(file, tmp_path)
    points = samples_of(lay_out(charts, sides | True, 48**2, None))
    owners = np.unique(np.c_[points.texels, points.charts, points.is_back], axis=0)
    assert len(owners) == len(np.unique(points.texels))
    assert len(np.unique(owners[:, 1:], axis=0)) == 2 * len(charts.extents)


def test_stitching_closes_the_seams_of_a_ball(tmp_path):
    file = File()
    file.show(sphere(24))
    surface, charts, sides = flattened(file, tmp_path)
    layout = lay_out(charts, sides, 96**2, None)
    image = np.zeros((3, layout.side, layout.side), np.float32)
    for chart in range(len(sides)):
        (left, top), (width, height) = layout.origins[0, chart], layout.spans[chart]
        image[:, int(top) : int(top + height + 1), int(left) : int(left + width + 1)] = (
            1 + chart % 3
        )
    count = len(charts.triangles)
    middles = np.tile((1 - np.eye(3)) / 2, (count, 1))
    edges = Spots(charts.triangles.repeat(3), middles, np.zeros(3 * count, bool))
    edge = np.unique(edges.blend(surface.corners).round(5) + 0, axis=0, return_inverse=True)[
        1
    ].ravel()

    def widest_gap():
        light = LightMap(layout, image, 1).at(edges)[0]
        return np.abs(light - (np.bincount(edge, light) / np.bincount(edge))[edge]).max()

    assert widest_gap() > 0.5
    stitch(image, layout, surface)
    assert widest_gap() < 0.1


class FromAbove:
    unseen = 0.1

    def density(self, points):
        return np.ones(len(points))

    def density_seen(self, points, outward):
        return (outward[:, 2] > 0.5) * (points[:, 2] < 0.01) * 1.0


def light_on_floor(tmp_path, is_solid=True, **options):
    """Points of the first object, and their irradiance."""
    export(tmp_path / "in.glb", {})
    parts = sorted(instances(load(tmp_path / "in.glb")), key=lambda part: part.name != "Floor")
    take_over(bpy.context.scene)
    owners, every = [bpy.data.objects[part.name] for part in parts], np.ones(len(parts), bool)
    is_floor = np.arange(len(parts)) == 0
    meter = Meter(Surface(parts), owners, **options)
    light = bake_light_map(meter, FromAbove(), every, every & is_solid, is_floor, 96, 16, silent)
    points = scatter(parts[0], 20_000)
    spots = Spots(points.triangles, points.weights.T, np.zeros(len(points), bool))
    return points.position, light.at(spots)


@pytest.mark.parametrize("turn", [0, math.pi])
def test_a_metal_floor_gets_the_suns_cosine_up_to_a_wall_whichever_way_it_faces(
    scene, tmp_path, turn
):
    solid("plane", "Floor", paint("Steel", (0.8,) * 3, Metallic=1), rotation=(turn, 0, 0))
    box("Wall", paint("Black", (0, 0, 0), Specular_IOR_Level=0), (0, 0, 0.25), (0.23, 3, 0.5))
    lamp("SUN", (1, 0, 1), energy=2, color=(1, 0.5, 0.25), angle=0)
    (x, _, _), light = light_on_floor(tmp_path)
    sun = 2 * math.sqrt(0.5) * np.array([[1], [0.5], [0.25]])
    assert np.abs(light[:, (x > 0.115) | (x < -0.68)] / sun - 1).max() < 0.06
    assert light[:, x > 0.115].mean(axis=1, keepdims=True) == pytest.approx(sun, rel=0.01)
    assert light[:, (x < -0.115) & (x > -0.55)].max() < 0.02


def test_light_bounces_as_in_an_integrating_sphere(scene, tmp_path):
    solid("plane", "Floor", paint("Floor", (0, 0, 0)), size=0.02)
    glowing = {"Emission_Color": (1, 1, 1, 1), "Emission_Strength": 1, "Specular_IOR_Level": 0}
    solid("ico_sphere", "Shell", paint("Shell", (0.5, 0.25, 0), **glowing), subdivisions=3)
    scene.cycles.sample_clamp_indirect = 0
    scene.cycles.max_bounces = scene.cycles.diffuse_bounces = 12
    light = light_on_floor(tmp_path, is_solid=False)[1]
    assert light.mean(axis=1) == pytest.approx(math.pi / (1 - np.array([0.5, 0.25, 0])), rel=0.03)


def test_light_linking_and_absent_objects_are_followed(scene, tmp_path):
    floor = solid("plane", "Floor", paint("Floor", (0, 0, 0)))
    lid = box("Lid", paint("Lid", (0, 0, 0)), (0, 0, 1), (3, 3, 0.1))
    for color, receiver in (((1, 0, 0), floor), ((0, 1, 0), lid)):
        linking = lamp("SUN", (0, 0, 1), energy=1, color=color).light_linking
        linking.receiver_collection = bpy.data.collections.new("Receivers")
        linking.receiver_collection.objects.link(receiver)
    light = light_on_floor(tmp_path, absent=[lid])[1]
    assert light.mean(axis=1) == pytest.approx((1, 0, 0), abs=0.04)


@pytest.mark.parametrize(("kind", "expected"), [("SUN", 3), ("POINT", 3 / (4 * math.pi * 9))])
def test_a_panorama_holds_the_power_of_a_lamp_of_no_size_in_its_direction(scene, kind, expected):
    world((0.01, 0.01, 0.01))
    size = {"angle": 0} if kind == "SUN" else {"shadow_soft_size": 0}
    lamp(kind, (1, 2, 2), energy=3, **size)
    take_over(scene)
    light = panorama.surroundings(np.zeros(3), 128, 16)[0] - 0.01
    down, round_ = (np.mgrid[:64, :128] + 0.5) * math.pi / 64
    power = light * np.sin(down) * (math.pi / 64) ** 2
    across = np.sin(down)
    towards = [
        (power * v).sum() for v in (-np.cos(round_) * across, np.sin(round_) * across, np.cos(down))
    ]
    assert towards == pytest.approx(np.array([1, 2, 2]) / 3 * expected, rel=0.1)


def test_without_the_denoiser_noise_is_smoothed_up_to_the_edges_of_charts():
    charts = np.broadcast_to(np.arange(64) // 32, (3, 64, 64)).astype(np.float32)
    truth = 0.1 + 5 * charts
    noisy = truth * np.random.default_rng(0).normal(1, 0.2, truth.shape)
    assert np.abs(smoothed(noisy, charts) / truth - 1).max() < 0.12
