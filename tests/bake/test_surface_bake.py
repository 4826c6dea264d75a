"""The surface bake of glTF files, against the formulas written out by hand."""

import json
import math

import numpy as np
import OpenImageIO as oiio
import pytest
from gltf_files import QUAD, File, grid, material, png, sphere

from gltf_brdf.api.surface import bake_surface
from gltf_brdf.bake.surface import baker as surface
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError
from gltf_brdf.gltf import document, scene
from gltf_brdf.imaging import raster

RED, GOLD = (0.6, 0.15, 0.1), (0.95, 0.7, 0.3)
COAT = {"clearcoatFactor": 0.7, "clearcoatRoughnessFactor": 0.25}
FLAT = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]}
"""Lays the quad on Blender's ground, with its image's right along X and its top along Y."""
UP, LIGHT, VIEW = (0, 0, 1), (-0.48, 0.36, 0.8), (0.8, 0, 0.6)


def read(path):
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)


@pytest.fixture
def bake(tmp_path):
    def run(file, size=16, **options):
        """The maps by their files' stems, top row first."""
        if not options.keys() & {"light", "environment"}:
            options.setdefault("mode", "reflectance")
        paths = bake_surface(file.save(tmp_path / "in.glb"), tmp_path / "out", size=size, **options)
        return {path.stem: read(path) if path.suffix == ".exr" else path for path in paths}

    return run


def one(body=None, mesh=QUAD):
    file = File()
    file.show(mesh, body or material(GOLD, 1), name="A", **FLAT)
    return file


def lobe(normal, roughness, light=LIGHT, view=VIEW):
    """D, V and V·H, from glTF's Appendix B."""
    half = np.add(light, view) / np.linalg.norm(np.add(light, view))
    nl, nv, nh, a2 = np.dot(normal, light), np.dot(normal, view), np.dot(normal, half), roughness**4
    d = a2 / (math.pi * (nh * nh * (a2 - 1) + 1) ** 2)
    v = 0.5 / (nv * np.sqrt(a2 + (1 - a2) * nl * nl) + nl * np.sqrt(a2 + (1 - a2) * nv * nv))
    return d, v, np.dot(view, half)


def schlick(f0, cosine):
    return f0 + (1 - f0) * (1 - cosine) ** 5


@pytest.mark.parametrize("formulas", ["spec", "cook-torrance"])
def test_every_map_equals_its_formula(bake, formulas):
    file = one(material(RED, roughness=0.4, clearcoat=COAT, ior={"ior": 2}))
    (d, v, vh), (coat_d, coat_v, _) = lobe(UP, 0.4), lobe(UP, 0.25)
    f, taken = (
        schlick(1 / 9, vh),
        0.7 * (schlick(0.04, 0.6) if formulas == "spec" else schlick(1 / 9, vh)),
    )
    diffuse = (1 - f) * np.array(RED) / math.pi
    expected = {
        "specular": d * v * f,
        "clearcoat": coat_d * coat_v * taken,
        "attenuation": 1 - taken,
        "diffuse": diffuse,
        "brdf": (diffuse + d * v * f) * (1 - taken) + coat_d * coat_v * taken,
        "distribution": d,
        "visibility": v,
        "fresnel": f,
        "clearcoat_distribution": coat_d,
        "clearcoat_visibility": coat_v,
        "clearcoat_fresnel": taken,
    }
    maps = bake(file, light=np.multiply(LIGHT, 5), view=VIEW, maps=expected, formulas=formulas)
    for name, value in expected.items():
        assert np.allclose(maps[f"A_{name}"], value, rtol=1e-5, atol=0), name


def test_textures_and_both_normal_maps_count(bake):
    file, rng = File(), np.random.default_rng(0)
    rough, bumps, ripples = (rng.integers(100, 156, (16, 16, 3)) for _ in range(3))
    bumps[..., 2] = ripples[..., 2] = 255
    body = material(
        GOLD, 0, 1, clearcoat=COAT | {"clearcoatNormalTexture": file.texture(png(ripples))}
    )
    body["pbrMetallicRoughness"]["metallicRoughnessTexture"] = file.texture(png(rough))
    file.show(grid(3), body | {"normalTexture": file.texture(png(bumps))}, name="A", **FLAT)
    maps = bake(file, light=LIGHT, view=VIEW)

    base, coat = (
        n / np.linalg.norm(n, axis=2)[..., None] for n in (bumps - 127.5, ripples - 127.5)
    )
    d, v, vh = lobe(base, rough[..., 1] / 255)
    assert np.allclose(maps["A_specular"][..., 0], d * v * schlick(0.04, vh), rtol=1e-4, atol=0)
    d, v, _ = lobe(coat, 0.25)
    expected = 0.7 * d * v * schlick(0.04, coat @ VIEW)
    assert np.allclose(maps["A_clearcoat"][..., 0], expected, rtol=1e-4, atol=0)


def test_reflectance_of_the_roughest_white_metal(bake):
    file = one(material(metallic=1, roughness=1))
    assert np.allclose(bake(file, view=UP)["A_specular"], 1 - math.log(2), rtol=1e-3)
    assert np.allclose(bake(file)["A_specular"], 4 / 3 * (1 - math.log(2)), rtol=1e-3)


def test_scene_mode_takes_the_files_lights_and_camera(bake):
    file = one(material(specular={"specularFactor": 0}))
    lights = [
        {"type": "directional", "intensity": 2, "color": [1, 0, 0]},
        {"type": "point", "intensity": 3, "color": [0, 1, 0], "range": 4},
        {"type": "spot", "color": [0, 0, 1], "spot": {"outerConeAngle": 0.5}},
    ]
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    for index in range(3):
        placed = {"KHR_lights_punctual": {"light": index}}
        file.root(extensions=placed, translation=[0, 2, 0], **FLAT)
    with pytest.raises(BrdfError, match="no camera"):
        bake(file, mode="scene")
    file.root(camera=file.add("cameras", type="perspective"), translation=[0, 5, 0], **FLAT)

    y, x = (np.mgrid[:16, :16] + 0.5) / 16
    distance2 = x * x + (1 - y) ** 2 + 4
    cosine = 2 / np.sqrt(distance2)
    cone = np.clip((cosine - math.cos(0.5)) / (1 - math.cos(0.5)), 0, 1) ** 2
    near = cosine / distance2
    irradiance = np.dstack([2 + 0 * x, 3 * near * (1 - distance2**2 / 256), near * cone])
    found = bake(file, mode="scene", maps=["diffuse"])["A_diffuse"]
    assert np.allclose(found, irradiance / math.pi, atol=1e-6)


def test_the_parts_of_an_object_share_its_maps_and_get_a_margin(bake):
    file, uv = File(), np.array(QUAD["TEXCOORD_0"]) / 4
    for shift, color in (([0, 0], (1, 0, 0)), ([3.75, -2], (0, 1, 0))):
        index = file.add("materials", **material(color, specular={"specularFactor": 0}))
        file.mesh(QUAD | {"TEXCOORD_0": uv + shift}, material=index)
    file.json["meshes"][0]["primitives"] += file.json["meshes"].pop()["primitives"]
    file.root(mesh=0, name="A")
    expected = np.zeros((16, 16, 3))
    expected[:6, :6, 0] = expected[:6, 10:, 1] = 1
    assert np.allclose(bake(file, maps=["diffuse"], margin=2)["A_diffuse"], expected, atol=1e-5)


def test_uvs_that_cross_the_images_edge_wrap(bake):
    file = one(mesh=QUAD | {"TEXCOORD_0": np.array(QUAD["TEXCOORD_0"]) - 0.3})
    assert bake(file, margin=0)["A_specular"].min() > 0.2


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda uv: None, "no UV map"),
        (lambda uv: uv * 0, "cover no area"),
        (lambda uv: np.abs(uv - 0.5), "overlap on 7"),
        (lambda uv: uv * 100, "repeat"),
    ],
)
def test_unsound_uvs_get_a_fresh_layout_and_its_mesh(bake, change, problem):
    mesh, file = sphere(16), File()
    mesh |= {"COLOR_0": mesh["POSITION"] / 2 + 0.5, "TEXCOORD_0": change(mesh["TEXCOORD_0"])}
    file.show(mesh, material(specular={"specularFactor": 0}), name="A")
    with pytest.warns(UserWarning, match=f"{problem}.*fresh layout"):
        maps = bake(file, size=128, maps=["diffuse"])

    (laid,) = scene.instances(document.load(maps["A_layout"]))
    positions, uvs = (laid.primitive.attribute(n).T for n in ("POSITION", "TEXCOORD_0"))
    column, row = (uvs * 128).astype(int).T
    assert np.abs(maps["A_diffuse"][row, column] - (positions / 2 + 0.5)).max() < 0.06
    assert len(raster.band(uvs[laid.primitive.triangles] * 128, 128, 128).pixels) > 0.3 * 128**2


def test_a_fresh_layout_separates_a_spiral_from_itself(bake):
    mesh = grid(24)
    along, across, _ = mesh["POSITION"].T
    turn = along * 4 * math.pi
    mesh["POSITION"] = np.stack(
        [(1 + across) * np.cos(turn), (1 + across) * np.sin(turn), along], 1
    )
    (laid,) = scene.instances(document.load(bake(one(mesh=mesh), 256, layout="fresh")["A_layout"]))
    pixels = raster.band(
        laid.primitive.attribute("TEXCOORD_0").T[laid.primitive.triangles] * 256, 256, 256
    )[0]
    assert len(set(pixels)) == len(pixels) > 5000


def test_own_layout_is_kept_on_request_or_refused(bake):
    with pytest.warns(UserWarning, match="overlap on 50 %.*wrong"):
        maps = bake(one(mesh=QUAD | {"indices": QUAD["indices"] * 2}), layout="own")
    assert set(maps) == {"A_specular", "A_clearcoat"}
    with pytest.raises(BrdfError, match='"A" has no UV map'):
        bake(one(), layout="own", uv=1)


def test_names_stay_inside_the_folder_and_apart(bake):
    file = File()
    for name in ("Cube.001", "cube.001", "../a/b", "球", ""):
        file.show(name=name)
    stems = [stem.removesuffix("_specular") for stem in bake(file, maps="specular")]
    assert stems == ["Cube.001", "cube.001.2", "_._a_b", "球", "Node_4"]
    assert list(bake(file, objects=["球"], maps="specular")) == ["球_specular"]


def test_maps_that_do_not_fit_in_memory_together_are_the_same(bake, monkeypatch):
    file = one(material(RED, clearcoat=COAT), sphere(8))
    together = bake(file, light=LIGHT)
    monkeypatch.setattr(surface, "_MAP_BYTES", 1)
    assert all(
        np.array_equal(together[name], image) for name, image in bake(file, light=LIGHT).items()
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 10**6}, "size"),
        ({"size": 0}, "size"),
        ({"light": (0, 0, 0)}, "light direction"),
        ({"light": UP, "view": (math.nan, 0, 1)}, "view direction"),
        ({"light": (1, 2)}, "three"),
        ({"maps": ["fresnel"]}, "give a light"),
        ({"maps": ["shine"]}, "unknown map"),
        ({"mode": "scene", "light": UP}, "no light direction"),
        ({"objects": ["B"]}, 'no object named "B"'),
    ],
)
def test_bad_requests_leave_no_file(bake, tmp_path, options, cause):
    with pytest.raises(BrdfError, match=cause):
        bake(one(), **options)
    assert not list(tmp_path.glob("out/*"))


def test_a_fault_in_a_later_object_leaves_no_file(bake, tmp_path):
    file = one()
    file.show(material={"normalTexture": file.texture(b"not an image")})
    with pytest.raises(BrdfError, match="not a PNG"):
        bake(file)
    assert not list(tmp_path.glob("out/*"))


def test_the_command_writes_a_png_that_says_what_it_holds(tmp_path, capsys):
    source = one(material(GOLD, 1, 0.3)).save(tmp_path / "in.glb")
    words = ["--light", "-0,0,1", "--view", "0,0,1", "--size", "4", "--format", "png"]
    assert main(["bake", "surface", str(source), "-o", str(tmp_path), *words]) == 0
    assert "A_clearcoat.png" in capsys.readouterr().out
    notes = json.loads((tmp_path / "A_specular.png.json").read_text())
    assert (notes["formulas"], notes["view"]) == ("spec", "0,0,1")
    expected = np.array(GOLD) / (4 * math.pi * 0.3**4)
    assert np.allclose(read(tmp_path / "A_specular.png") * notes["scale"], expected, rtol=1e-3)
