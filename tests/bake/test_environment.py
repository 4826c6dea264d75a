import json

import numpy as np
import pytest
from bake_reference import (
    convolve,
    cube_directions,
    image_note,
    panorama_directions,
    read_ktx2,
    read_strip,
    save_image,
)

from gltf_brdf.api.environment import bake_environment
from gltf_brdf.bake.environment import world
from gltf_brdf.bake.environment.prefilter import Prefilter
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf.codecs.plain import decode


@pytest.fixture
def baked(tmp_path):
    """Bakes a panorama to EXR, and gives the levels and then the Lambertian cube."""

    def bake(panorama, **options):
        source = save_image(tmp_path / "sky.exr", panorama)
        return [read_strip(p) for p in bake_environment(source, tmp_path / "cube.exr", **options)]

    return bake


def rough_sky(height, width):
    """Noise with a long tail, over dark ground."""
    sky = np.random.default_rng(7).lognormal(0, 1.5, (height, width, 3))
    sky[height * 5 // 9 :] *= 0.02
    return sky.astype(np.float32)


def errors(panorama, cube, roughness, count=60):
    """Relative to brute force, at the brightest and darkest texels and some others."""
    texels, normals = cube.reshape(-1, 3), cube_directions(cube.shape[1]).reshape(-1, 3)
    ranked = texels.sum(axis=1).argsort()
    chosen = np.r_[ranked[:4], ranked[-6:], np.random.default_rng(0).choice(ranked, count)]
    return texels[chosen] / convolve(panorama, normals[chosen], roughness) - 1


@pytest.mark.parametrize("shape", [(256, 512), (75, 151), (32, 64)])
def test_every_level_matches_brute_force(baked, shape):
    sky = rough_sky(*shape)
    cubes = baked(sky, size=32, levels=5)
    assert [cube.shape[1] for cube in cubes] == [32, 16, 8, 4, 2, 32]
    for cube, roughness in zip(cubes[1:], [0.25, 0.5, 0.75, 1, 1], strict=True):
        error = errors(sky, cube, roughness)
        assert np.sqrt(np.mean(error**2)) < 5e-4 and np.abs(error).max() < 5e-3


@pytest.mark.parametrize("row", [0, 100])
def test_a_sun_of_one_pixel_does_not_ring(baked, row):
    sky = np.full((256, 512, 3), 0.01, np.float32)
    sky[row, 511] = 1e6
    cubes = baked(sky, size=64, levels=7)
    for level in range(1, 7):
        assert np.abs(errors(sky, cubes[level], level / 6, 30)).max() < 1e-2


def test_roughness_below_a_tenth():
    sky = rough_sky(256, 512)
    cube = Prefilter(np.moveaxis(sky, -1, 0), 1 / 11).cube(1 / 11, 48)
    assert np.abs(errors(sky, np.moveaxis(cube, 0, -1), 1 / 11)).max() < 5e-3


@pytest.mark.parametrize("shape", [(1, 2), (5, 10), (64, 128)])
@pytest.mark.parametrize("value", [0, 3])
def test_an_even_sky_stays_even(baked, shape, value):
    for cube in baked(np.full((*shape, 3), value), size=20, levels=5):
        assert np.abs(cube - value).max() <= 1e-5 * value


def test_nothing_is_negative_beside_a_hard_edge(baked):
    sky = np.full((64, 128, 3), -0.01)
    sky[:20] = 50
    assert min(cube.min() for cube in baked(sky, size=16, levels=5)) >= 0


def test_faces_point_where_khronos_says(baked):
    sharp, _, lambertian = baked(1 + panorama_directions(128, 256), size=64, levels=2)
    assert np.abs(sharp - 1 - cube_directions(64)).max() < 1e-3
    assert np.abs(lambertian - 1 - cube_directions(64) * 2 / 3).max() < 1e-3


def test_a_small_cube_keeps_a_sun_that_falls_between_its_texel_centres(baked):
    sky = np.zeros((256, 512, 3))
    sky[120, 250] = 1000
    sharp = baked(sky, size=16, levels=1)[0][..., 0]
    areas = (2 / 16) ** 2 * np.abs(cube_directions(16)).max(axis=-1) ** 3
    assert (sharp * areas).sum() == pytest.approx(1000 * (np.pi / 256) ** 2, rel=0.3)


def test_ktx2_holds_the_same_cubes_as_half_floats(baked, tmp_path):
    *levels, lambertian = baked(rough_sky(32, 64), size=12, levels=4)
    assert image_note(tmp_path / "cube_level1.exr", "roughness") == "0.333333"
    paths = bake_environment(tmp_path / "sky.exr", tmp_path / "c.ktx2", size=12, levels=4)
    assert [path.name for path in paths] == ["c.ktx2", "c_lambertian.ktx2"]
    ggx, diffuse = map(read_ktx2, paths)
    for found, exact in zip(ggx.levels + diffuse.levels, [*levels, lambertian], strict=True):
        assert np.array_equal(found[..., :3], exact.astype(np.float16))
        assert (found[..., 3] == 1).all()
    assert ggx.keys["gltf_brdf.roughness"] == "0 0.333333 0.666667 1"
    assert "gltf_brdf.clamped" not in ggx.keys


def test_three_gets_its_own_roughnesses_and_a_mirrored_x(tmp_path):
    sky = 1 + panorama_directions(64, 128)
    source = save_image(tmp_path / "sky.exr", sky)
    (path,) = bake_environment(source, tmp_path / "c.ktx2", size=32, layout="three")
    levels = read_ktx2(path).levels
    for level, roughness in zip(levels, (0.12, 1 - 0.5**0.5, 1), strict=True):
        directions = (cube_directions(level.shape[1]) * (-1, 1, 1)).reshape(-1, 3)[::37]
        expected = convolve(sky, directions, roughness)
        assert np.abs(level.reshape(-1, 4)[::37, :3] - expected).max() < 0.02


def test_babylons_file_holds_every_level_as_rgbd(tmp_path):
    source = save_image(tmp_path / "sky.exr", 20 + 19 * panorama_directions(64, 128))
    (path,) = bake_environment(source, tmp_path / "c.env", size=16)
    text, _, images = path.read_bytes()[8:].partition(b"\0")
    manifest = json.loads(text)
    assert len(manifest["specular"]["mipmaps"]) == 6 * 5
    assert manifest["irradiance"]["y"] == pytest.approx([0, 19 * 4 / 9, 0], abs=0.02)
    first = manifest["specular"]["mipmaps"][0]
    rgbd = decode(images[first["position"] :][: first["length"]])[::-1] / 255
    expected = 20 + 19 * cube_directions(16)[0] * (-1, 1, 1)
    assert rgbd[..., :3] ** 2.2 / rgbd[..., 3:] == pytest.approx(expected, abs=0.3)
    with pytest.raises(BrdfError, match="power of two"):
        bake_environment(source, path, size=12)


def test_ktx2_says_when_it_clamps(tmp_path, capsys):
    source = save_image(tmp_path / "sky.hdr", np.full((8, 16, 3), 1e5))
    assert main(["bake", "environment", str(source), "--size=4", f"-o{tmp_path / 'c.ktx2'}"]) == 0
    assert "clamped to 65504" in capsys.readouterr().out
    ktx = read_ktx2(tmp_path / "c.ktx2")
    assert ktx.levels[0].max() == 65504 and "65504" in ktx.keys["gltf_brdf.clamped"]


@pytest.mark.parametrize(
    ("sky", "options", "message"),
    [
        (np.full((4, 8, 3), np.nan), {}, "NaN.* 32 of its pixels"),
        (np.full((4, 8, 3), np.inf), {}, "infinite"),
        (np.ones((8, 8, 3)), {}, "twice as wide"),
        (np.ones((4, 8, 3)), {"size": 10**5}, "from 1 to 2048"),
        (np.ones((4, 8, 3)), {"size": 16, "levels": 6}, "from 1 to 5"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(baked, tmp_path, sky, options, message):
    with pytest.raises(BrdfError, match=message):
        baked(sky, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["sky.exr"]


@pytest.mark.parametrize("suffix", [".exr", ".hdr"])
@pytest.mark.parametrize("length", [10, 5000])
def test_a_file_cut_short_is_refused(tmp_path, suffix, length):
    source = save_image(tmp_path / f"sky{suffix}", rough_sky(64, 128))
    source.write_bytes(source.read_bytes()[:length])
    with pytest.raises(BrdfError, match=r"not a readable image|damaged"):
        bake_environment(source, tmp_path / "c.ktx2")


def test_the_source_is_never_overwritten(tmp_path):
    source = save_image(tmp_path / "sky_lambertian.exr", np.ones((4, 8, 3)))
    with pytest.raises(BrdfError, match="overwrite the input"):
        bake_environment(source, tmp_path / "sky.exr")


@pytest.fixture
def world_tree(scene):
    import bpy

    scene.world = bpy.data.worlds.new("World")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    return scene.world.node_tree


def saved(folder):
    import bpy

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    return folder / "scene.blend"


def test_a_world_is_baked_as_lighting_in_gltf_axes(scene, world_tree, tmp_path):
    import bpy

    bpy.ops.mesh.primitive_cube_add()  # around the camera, if it were seen
    scene.view_settings.exposure = 3
    nodes, link = world_tree.nodes, world_tree.links.new
    shifted, dimmed = nodes.new("ShaderNodeVectorMath"), nodes.new("ShaderNodeMath")
    shifted.inputs[1].default_value = (1, 1, 1)
    link(nodes.new("ShaderNodeTexCoord").outputs["Generated"], shifted.inputs[0])
    link(shifted.outputs[0], nodes["Background"].inputs["Color"])
    dimmed.operation, dimmed.inputs[0].default_value = "SUBTRACT", 1
    link(nodes.new("ShaderNodeLightPath").outputs["Is Camera Ray"], dimmed.inputs[1])
    link(dimmed.outputs[0], nodes["Background"].inputs["Strength"])

    paths = bake_environment(saved(tmp_path), tmp_path / "c.exr", size=32, levels=1)
    x, y, z = np.moveaxis(cube_directions(32), -1, 0)
    assert np.abs(read_strip(paths[0]) - 1 - np.stack([x, -z, y], axis=-1)).max() < 3e-3


def test_a_world_of_one_image_renders_as_that_image(world_tree, tmp_path, monkeypatch):
    import bpy

    sky = 2 + panorama_directions(32, 64)
    texture = world_tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.load(str(save_image(tmp_path / "sky.exr", sky)))
    world_tree.links.new(texture.outputs[0], world_tree.nodes["Background"].inputs[0])
    monkeypatch.setattr(world, "_RAYS", 2**14)
    found = np.moveaxis(world.render(64), 0, -1)
    assert np.abs(found - sky)[1:-1].max() < 0.02

    (tmp_path / "sky.exr").unlink()
    texture.image.reload()
    with pytest.raises(BrdfError, match=r"sky\.exr., which is missing"):
        world.render(64)


def test_a_scene_without_a_world_is_refused(scene, tmp_path):
    with pytest.raises(BrdfError, match="has no world"):
        world.render(64)
