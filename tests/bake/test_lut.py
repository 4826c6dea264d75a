import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from bake_reference import image_note, read_image, read_ktx2

from gltf_brdf.api.lut import bake_lut
from gltf_brdf.brdf import sheen
from gltf_brdf.brdf.algebra import vector
from gltf_brdf.brdf.formulas import FORMULAS
from gltf_brdf.brdf.integrals import split_sum
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError

REFERENCE = json.loads((Path(__file__).parents[1] / "dfg_reference.json").read_text())["values"]


@pytest.fixture
def baked(tmp_path):
    return lambda **options: read_image(bake_lut(tmp_path / "table.exr", **options)[0])


def spread_over(size, count):
    """Some texels, most of them near the hard corner, and their centres."""
    texels = np.unique(np.geomspace(1, size, count).round().astype(int) - 1)
    return texels, (texels + 0.5) / size


@pytest.mark.parametrize("size", [5, 125, 250])
def test_texels_that_fall_on_reference_points_hold_their_values(baked, size):
    table, compared = baked(size=size), 0
    for point in REFERENCE:
        place = np.array([point["roughness"], point["n_dot_v"]]) * size - 0.5
        if np.allclose(place, place.round()):
            found = table[tuple(place.round().astype(int))]
            assert found == pytest.approx([point["scale"], point["bias"], 0], abs=3e-6)
            compared += 1
    assert compared


@pytest.mark.parametrize("size", [1, 2, 3, 23, 37, 128, 1024, 3000])
def test_any_size_holds_the_integral_at_its_texel_centres(baked, size):
    texels, centres = spread_over(size, 14)
    expected = np.dstack(split_sum(centres, centres[:, None], order=96))
    assert np.abs(baked(size=size)[np.ix_(texels, texels)][..., :2] - expected).max() < 3e-6


@pytest.mark.parametrize("size", [1, 2, 301])
def test_sheen_holds_the_integral_at_its_texel_centres(baked, size):
    texels = np.r_[spread_over(size, 8)[0], size // 2, size * 3 // 4]
    centres = (texels + 0.5) / size
    expected = np.minimum(sheen.integrate_albedo(centres, centres, order=128), 1)
    found = baked(kind="sheen", size=size)[np.ix_(texels, texels)]
    assert np.abs(found - expected[..., None]).max() < 3e-6


@pytest.mark.parametrize("formulas", FORMULAS)
def test_clearcoat_is_the_sum_of_the_coat_over_all_lights(baked, formulas):
    nodes, weights = np.polynomial.legendre.leggauss(128)
    z, phi = (grid.ravel() for grid in np.meshgrid((nodes + 1) / 2, np.pi * (nodes + 1) / 2))
    light = np.stack([np.sqrt(1 - z * z) * np.cos(phi), np.sqrt(1 - z * z) * np.sin(phi), z])
    cosine_weights = np.outer(weights, weights).ravel() * z * np.pi / 2
    coated = Parameters.of(clearcoat=1, clearcoat_roughness=0.625, ior=1.9)
    shading = Shading(coated, light, vector(np.sqrt(1 - 0.375**2), 0, 0.375), FORMULAS[formulas])
    layers = shading.clearcoat.brdf, shading.attenuation / np.pi
    expected = [(layer * cosine_weights).sum() for layer in layers]
    found = baked(kind="clearcoat", size=4, formulas=formulas, ior=1.9)[2, 1, :2]
    assert found == pytest.approx(expected, abs=3e-6)


def test_energy_is_scale_plus_bias_and_its_cosine_weighted_mean(baked):
    ggx, energy = baked(size=500), baked(kind="energy", size=500)
    assert np.abs(energy[..., 0] - ggx.sum(axis=-1)).max() < 1e-6
    mean = 2 * (ggx.sum(axis=-1) * (np.arange(500) + 0.5) / 500).mean(axis=1)
    assert np.abs(energy[..., 1] - mean[:, None]).max() < 3e-6


def test_layouts(baked, tmp_path):
    khronos = baked(size=8)
    assert np.array_equal(baked(size=8, layout="three"), khronos.swapaxes(0, 1)[::-1])
    (level,) = read_ktx2(*bake_lut(tmp_path / "three.ktx2", size=8, layout="three")).levels
    assert np.array_equal(level[0, ..., :3], khronos.swapaxes(0, 1).astype(np.float16))
    assert np.array_equal(baked(size=8, layout="filament"), khronos[::-1])


def test_every_format_holds_the_same_table_and_says_what_it_is(baked, tmp_path):
    exact = baked(size=9)
    assert "scale" in image_note(tmp_path / "table.exr", "channels")
    png, beside = bake_lut(tmp_path / "new" / "table.png", size=9)
    assert np.abs(read_image(png) - exact).max() < 1 / 65535
    assert json.loads(beside.read_text())["scale"] == 1
    ktx = read_ktx2(*bake_lut(tmp_path / "table.ktx2", size=9))
    assert np.array_equal(ktx.levels[0][0, ..., :3], exact.astype(np.float16))
    assert ktx.keys["gltf_brdf.formulas"] == "spec"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.exr", {"size": 0}, "from 1 to 8192"),
        ("a.exr", {"size": 10**6}, "from 1 to 8192"),
        ("a.exr", {"size": 2.5}, "whole number"),
        ("a.exr", {"kind": "ward"}, "choose from ggx"),
        ("a.exr", {"layout": "mine"}, "choose from khronos"),
        ("a.exr", {"ior": float("nan")}, "from 1 to 1000"),
        ("a.jpg", {}, "must end in"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(tmp_path, name, options, message):
    with pytest.raises(BrdfError, match=message):
        bake_lut(tmp_path / "out" / name, **options)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_folder_is_one_line_and_status_2(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["bake", "lut", "-o", str(tmp_path / "file" / "a.exr")]) == 2
    assert "cannot write to" in capsys.readouterr().err


def test_bakes_without_a_scene_never_import_bpy(tmp_path):
    script = """
import sys
from gltf_brdf.cli import main
import numpy as np, OpenImageIO as oiio
oiio.ImageBuf(np.ones((8, 16, 3), np.float32)).write("sky.hdr")
assert main("bake lut --size 4 -o a.exr".split()) == 0
assert main("bake environment sky.hdr --size 4 -o b.ktx2".split()) == 0
assert "bpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
