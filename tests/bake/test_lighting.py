"""Bakes under a panorama, against sums over all its pixels."""

import math
from dataclasses import replace

import numpy as np
import pytest
from bake_reference import (
    image_note,
    lit_layers,
    panorama_directions,
    read_image,
    relative_error,
    save_image,
    sunny_sky,
)
from gltf_files import QUAD, File, material, sphere

from gltf_brdf.api import bake_slice, bake_surface
from gltf_brdf.bake.lighting.gather import Receivers
from gltf_brdf.bake.lighting.radiance import Radiance
from gltf_brdf.bake.lighting.rays import Occluders
from gltf_brdf.bake.lighting.sky import Sky
from gltf_brdf.brdf.algebra import cross, normalize, vector
from gltf_brdf.brdf.formulas import FORMULAS
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters

SKY, RED = sunny_sky(256), (0.6, 0.15, 0.1)
LAYERS = ["specular", "clearcoat", "diffuse"]
FLAT = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]}


def paint(roughness, coat):
    return material(
        RED, 0, roughness, clearcoat={"clearcoatFactor": 1, "clearcoatRoughnessFactor": coat}
    )


@pytest.fixture
def bake(tmp_path):
    def run(file, **options):
        sky = save_image(tmp_path / "sky.exr", SKY)
        source = file.save(tmp_path / "in.glb")
        paths = bake_surface(source, tmp_path, environment=sky, maps=LAYERS, **options)
        return dict(zip(LAYERS, map(read_image, paths), strict=False))

    return run


def assert_close(maps, texels, expected):
    for layer in LAYERS:
        found = maps[layer][tuple(np.transpose(texels))][:, :3]
        exact = np.array([layers[layer] for layers in expected])
        assert relative_error(found, exact) < 0.05, layer
        assert np.mean(np.abs(found - exact) / np.maximum(exact, 1e-4)) < 0.05, layer


@pytest.mark.parametrize(
    ("roughness", "coat", "view", "size"), [(0.5, 0.15, (0, -1, 0), 32), (0.25, 0.8, None, 256)]
)
def test_a_ball_agrees_with_the_direct_integral(bake, roughness, coat, view, size):
    file = File()
    file.show(sphere(48), paint(roughness, coat))
    maps, texels, expected = bake(file, view=view, size=size), [], []
    for row, column in np.random.default_rng(0).integers(size // 16, size * 15 // 16, (120, 2)):
        u, v = (column + 0.5) / size * 2 * math.pi, (row + 0.5) / size * math.pi
        normal = np.array([-math.sin(u) * math.sin(v), math.cos(u) * math.sin(v), math.cos(v)])
        eye = np.array(view or normal)
        if eye @ normal > 0.15:
            texels.append((row, column))
            expected.append(lit_layers(SKY, normal, eye, RED, roughness, coat))
        elif eye @ normal < -0.05:
            assert not maps["specular"][row, column].any()
    assert_close(maps, texels, expected)


@pytest.mark.parametrize("size", [32, 256])
def test_a_wall_shades_the_floor_of_its_own_object_and_of_no_other(bake, size):
    floor, uv = np.array(QUAD["POSITION"]), np.array(QUAD["TEXCOORD_0"]) * (0.5, 1)
    wall = [(1, 0, 0), (1, 0, 0.5), (1, 1, 0.5), (1, 1, 0)]
    mesh = {"POSITION": [*floor, *wall], "TEXCOORD_0": [*uv, *(uv + np.array([0.5, 0]))]}
    file = File()
    file.show(
        mesh | {"indices": [0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7]}, paint(0.4, 0.15), name="A", **FLAT
    )
    file.show(translation=[0, 0.1, 0], name="Lid", **FLAT)
    view = np.array([-0.6, 0, 0.8])
    maps = bake(file, view=view, size=size, objects="A")

    texels, expected = np.random.default_rng(0).integers(0, (size, size // 2), (50, 2)), []
    for row, column in texels:
        x, y = (column + 0.5) / size * 2, 1 - (row + 0.5) / size

        def passes(light, x=x, y=y):
            along, up = (light[:, 1:] * ((1 - x) / light[:, :1])).T
            return (light[:, 0] < 0) | (up > 0.5) | (np.abs(y + along - 0.5) > 0.5)

        expected.append(lit_layers(SKY, np.array([0, 0, 1]), view, RED, 0.4, 0.15, passes))
    assert np.ptp([layers["diffuse"][0] for layers in expected]) > 0.3
    assert_close(maps, texels, expected)


def test_a_mirror_shows_the_panorama(bake):
    file = File()
    file.show(material=material(metallic=1, roughness=0), **FLAT)
    found = bake(file, view=(0.8, 0.48, 0.36), size=2)["specular"]
    assert found == pytest.approx(np.broadcast_to((8, 6, 3), found.shape), rel=0.01)


@pytest.mark.parametrize(
    ("formulas", "values"),
    [
        ("spec", {"anisotropy": 0.7, "roughness": 0.3}),
        ("spec", {"iridescence": 1, "roughness": 0.4, "metallic": 0, "base_color": (0.02,) * 3}),
        (
            "spec",
            {
                "sheen_color": (1, 0.5, 0.2),
                "sheen_roughness": 0.5,
                "metallic": 0,
                "base_color": RED,
            },
        ),
        ("cook-torrance", {"clearcoat": 1, "clearcoat_roughness": 0.3, "ior": 2, "metallic": 0.5}),
    ],
)
def test_every_layer_sums_to_what_the_formulas_give_pixel_by_pixel(formulas, values):
    sky, view = sunny_sky(128), vector(0, -1, 0)
    normals = normalize(np.random.default_rng(1).normal(size=(3, 16)) * 0.6 + view).astype("f4")
    along = normalize(cross(vector(0, 0, 1), normals))
    p = replace(
        Parameters.of(**values),
        normal=normals,
        clearcoat_normal=normals,
        anisotropy_direction=along,
    )
    sources = [Sky(np.moveaxis(sky, -1, 0).astype("f4"))]
    radiance = Radiance(Receivers.of(p, normals, view), sources, FORMULAS[formulas], ["brdf"])

    x, y, z = panorama_directions(128, 256).reshape(-1, 3).T
    power = sky.reshape(-1, 3).T * np.sqrt(1 - y * y) * (math.pi / 128) ** 2
    each = (Shading(p.take([i]), np.stack([x, -z, y]), view, FORMULAS[formulas]) for i in range(16))
    expected = np.transpose([(shading.reflected * power).sum(axis=1) for shading in each])
    assert relative_error(radiance.brdf, expected) < 0.05


@pytest.mark.parametrize("count", [1, 3, 200])
def test_rays_are_blocked_by_exactly_the_triangles_that_they_meet(count):
    rng = np.random.default_rng(count)
    corners = rng.normal(size=(count, 1, 3)) + rng.normal(size=(count, 3, 3)) * 0.6 + 1000
    corners[0] = 1000 + 2 * np.eye(3) - 0.5  # one that many rays meet
    origins, directions = rng.normal(size=(500, 3)) + 1000, rng.normal(size=(500, 3))
    distances = rng.random(500) * 3
    edges = np.broadcast_to(corners[:, 1:] - corners[:, :1], (500, count, 2, 3))
    back = np.broadcast_to(-directions[:, None, None], (500, count, 1, 3))
    matrices = np.concatenate([edges, back], axis=2).swapaxes(2, 3)
    u, v, t = np.linalg.solve(matrices, (origins[:, None] - corners[:, 0])[..., None])[..., 0].T
    expected = ((u > 0) & (v > 0) & (u + v < 1) & (t > 0) & (t < distances)).any(axis=0)
    assert expected.any()
    assert np.array_equal(Occluders(corners).block(origins.T, directions.T, distances), expected)


def test_by_default_a_plain_material_shows_its_shape(tmp_path):
    file = File()
    file.show(sphere(16), paint(0.4, 0.03), name="A")
    for path in bake_surface(file.save(tmp_path / "in.glb"), tmp_path, size=32):
        assert read_image(path).std() > 0.5 * read_image(path).mean()
        assert image_note(path, "environment") == "studio"


def test_a_slices_sphere_stands_under_the_panorama_and_becomes_a_matcap(tmp_path):
    values = {
        "base_color": RED,
        "metallic": 0,
        "roughness": 0.4,
        "clearcoat": 1,
        "clearcoat_roughness": 0.2,
    }
    sky = save_image(tmp_path / "sky.exr", SKY)
    bake_slice(tmp_path, parameters=values, environment=sky, size=9, exposure=-1)
    maps = {layer: read_image(tmp_path / f"slice_{layer}_sphere.exr") for layer in LAYERS}
    texels, expected = [(row, column) for row in range(2, 7) for column in range(1, 8)], []
    for row, column in texels:
        x, z = (column - 4) / 4.5, (4 - row) / 4.5
        normal = np.array([x, -math.sqrt(1 - x * x - z * z), z])
        expected.append(lit_layers(SKY, normal, np.array([0, -1, 0]), RED, 0.4, 0.2))
    assert_close(maps, texels, expected)

    ball, matcap = (read_image(tmp_path / f"slice_{name}") for name in ("sphere.exr", "matcap.png"))
    inside, linear = ball[..., 3] > 0, ((matcap + 0.055) / 1.055) ** 2.4
    assert linear[inside] == pytest.approx((ball[inside, :3] / 2).clip(0, 1), abs=0.01)
    assert matcap.min() > 0.05  # the corners too
