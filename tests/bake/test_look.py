"""`bake look` as users run it, and its pages in Chromium against Cycles' own render."""

import http.client
import json
import math
import re
from contextlib import closing
from urllib.parse import urlsplit

import bpy
import browsing
import numpy as np
import pytest
from assets import add_variants
from browsing import needs_browser
from look_channels import copy_with_twins, showing
from look_scenes import aim, box, camera, copy, figure, lamp, paint, solid, view, world

from gltf_brdf import api
from gltf_brdf.bake.look.table import view_table
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError

NAME = "<img src=x onerror=alert(1)>&'"
SIZE, SMALL = (160, 120), {"light_size": 32, "samples": 1, "panoramas": 1}
OTHER_VIEW = (-3.5, -3, 2.5), (0, 0, 0.4)


def new_scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine, (scene.render.resolution_x, scene.render.resolution_y) = "CYCLES", SIZE
    return scene


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def json_of(model):
    data = model.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


@pytest.fixture(scope="module")
def baked(tmp_path_factory):
    """The scene, the look's folder, and what the call returned."""
    folder, scene = tmp_path_factory.mktemp("look"), new_scene()
    solid("plane", "Floor", paint("Floor", (0.3, 0.3, 0.27), 0.1), size=40)
    red, blue = paint("Red", (0.6, 0.1, 0.05)), paint("Blue", (0.1, 0.2, 0.6))
    crate = box("Crate", red, (0.9, 0, 0.25), (0.5, 0.5, 0.5))
    add_variants([crate], [red, blue])
    copy(crate, (-0.2, 0.9, 0.25), name="</script>", scale=(-0.5, 0.5, 0.5))
    brass = paint("Brass", (0.9, 0.65, 0.3), 0.3, Metallic=1)
    solid("uv_sphere", "Ball", brass, (0, -0.5, 0.3), radius=0.3)
    solid("plane", "Card", blue, (-1, 0.3, 0.4), size=0.8, rotation=(math.pi / 2, 0, -1.4))
    figure(red, (0.6, -1, 0), height=0.5)
    box("Cutter", blue, (0, 0, 1), (1, 1, 1)).hide_render = True
    world((0.3, 0.4, 0.6), 0.6)
    lamp("SUN", (3, -1, 4), energy=2, angle=0.1)
    camera((2, -4, 2), (0, 0, 0.3), shift_x=0.05)
    aim(bpy.data.cameras.new("Plan"), (0, -1, 6), (0, 0, 0), type="ORTHO", ortho_scale=4)
    view("AgX", exposure=0.7)
    scene["glTF2ExportSettings"] = {"export_lights": True}
    blend = save(folder / f"{NAME}.blend")

    (folder / "site").mkdir()
    (folder / "site" / "notes.txt").write_text("mine")
    before = blend.read_bytes()
    look = api.bake_look(blend, folder / "site", light_size=160, samples=24, panoramas=2)
    assert blend.read_bytes() == before
    return blend, folder / "site", look


def test_it_tells_the_subject_from_the_stage_and_keeps_other_files(baked):
    _, site, look = baked
    assert look.staging.stage == ("Floor",)
    assert set(look.staging.subject) == {"Crate", "</script>", "Ball", "Card", "Figure"}
    assert look.staging.moving == ("Figure",)
    assert len(json.loads((site / "look.json").read_text())["mirror"]["shown"]) == 5
    assert (site / "notes.txt").read_text() == "mine"
    assert set(site.iterdir()) == {*look.files, site / "notes.txt"}


def test_the_model_is_fixs_with_light_on_what_stands_still(baked, tmp_path):
    blend, site, _ = baked
    api.fix(blend, tmp_path / "fixed.glb")
    fixed, model = json_of(tmp_path / "fixed.glb"), json_of(site / "scene.glb")
    for key in ("nodes", "animations", "skins"):
        assert [one["name"] for one in model[key]] == [one["name"] for one in fixed[key]]
    assert model["extensions"] == {
        "KHR_materials_variants": fixed["extensions"]["KHR_materials_variants"]
    }
    parts = {
        n["name"]: model["meshes"][n["mesh"]]["primitives"][0]
        for n in model["nodes"]
        if "mesh" in n
    }

    def light_of(wearer):
        return model["materials"][wearer["material"]].get("extensions", {}).get("MOZ_lightmap")

    assert light_of(parts["Figure"]) is None
    variants = parts["Crate"]["extensions"]["KHR_materials_variants"]["mappings"]
    assert len(variants) == 2
    assert all(light_of(one) == light_of(parts["Floor"]) for one in variants)
    uvs = f"TEXCOORD_{light_of(parts['Floor'])['texCoord']}"
    first, second = (parts[name]["attributes"] for name in ("Crate", "</script>"))
    assert first[uvs] != second[uvs]
    assert first["POSITION"] == second["POSITION"]
    assert api.verify(blend, against=site / "scene.glb").exit_status == 0


@needs_browser
def test_the_model_has_no_validator_error(baked):
    assert browsing.validator_errors(baked[1] / "scene.glb") == []


@needs_browser
def test_the_pages_show_what_cycles_renders_and_play_the_clips(baked, tmp_path):
    blend, site = baked[0], copy_with_twins(baked[1], tmp_path / "site")
    plan = """const camera = viewer.look.createCamera(innerWidth / innerHeight, "Plan");
        viewer.look.render(viewer.renderer, viewer.scene, camera);"""
    play = """const chest = viewer.scene.getObjectByName("Chest");
        const before = chest.quaternion.clone();
        dispatchEvent(new KeyboardEvent("keydown", { code: "Space" }));
        for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
        return before.angleTo(chest.quaternion);"""
    steps = [
        {"picture": tmp_path / "live0.png"},
        {"script": browsing.moving_to(*OTHER_VIEW), "picture": tmp_path / "live1.png"},
        {"script": plan, "picture": tmp_path / "live2.png"},
        *(
            {"script": showing("Floor", name, time), "picture": tmp_path / f"{name}{time}.png"}
            for name, time in (("Played", 0.5), ("Played", 0.55), ("Still", 0.5))
        ),
        {"script": play},
    ]
    read = 'return ["h1", "output"].map((tag) => document.querySelector(tag).textContent)'
    pages = {"index.html": steps, "compare.html": [{"script": read}]}
    *_, turned, (title, difference) = browsing.visit(site, pages, SIZE)
    assert turned > 0
    played, later, still = (
        browsing.picture(tmp_path / f"{name}.png")
        for name in ("Played0.5", "Played0.55", "Still0.5")
    )
    assert np.abs(played - still).mean() < 1e-3 < 0.01 < np.abs(later - still).mean()
    assert title == NAME
    assert 0 < float(difference) < 2.5
    for number, seen_from in enumerate((None, OTHER_VIEW, "Plan")):
        browsing.render(blend, render := tmp_path / f"cycles{number}.png", SIZE, 32, seen_from)
        assert browsing.flip(render, tmp_path / f"live{number}.png")[1] < 0.08


def test_the_model_viewer_tag_stands_where_the_camera_does(baked):
    page = (baked[1] / "model-viewer.html").read_text()
    assert "<img" not in page
    tag = dict(re.findall(r'([\w-]+)="([^"]*)"', page))
    (turn, tilt, radius), target = (
        [float(x) for x in re.findall(r"-?[\d.]+", tag[key])]
        for key in ("camera-orbit", "camera-target")
    )
    offset = np.array(
        [math.sin(tilt) * math.sin(turn), math.cos(tilt), math.sin(tilt) * math.cos(turn)]
    )
    assert target + radius * offset == pytest.approx((2, 2, 4), abs=0.01)
    assert (tag["tone-mapping"], float(tag["exposure"])) == ("agx", pytest.approx(2**0.7, abs=0.01))
    assert (baked[1] / tag["environment-image"]).is_file()


def test_the_table_of_the_standard_view_is_the_srgb_curve_after_the_exposure(scene):
    view("Standard", exposure=1.5)
    scene.render.dither_intensity = 0
    table = view_table(scene)
    rows = np.loadtxt(table.cube().splitlines()[4:])
    steps = (
        2 ** np.linspace(table.low, table.high, size := round(len(rows) ** (1 / 3))) - 2**table.low
    )
    light = steps * 2**1.5
    codes = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    assert light[[0, -1]] == pytest.approx((0, 1), abs=1e-6)
    lattice = rows.reshape(size, size, size, 3)
    assert lattice[3, 7, :, 0] == pytest.approx(codes, abs=1e-3)
    assert lattice[:, 7, 3, 2] == pytest.approx(codes, abs=1e-3)


def test_an_empty_setting_gets_a_view_and_a_studio_and_is_told_so(tmp_path, capsys):
    new_scene()
    solid("plane", "Floor", paint("Floor", (0.1, 0.1, 0.1)), size=100)
    box("Box", paint("Red", (0.8, 0.02, 0.02)), (20, 5, 0.5), (1, 1, 1))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    flags.append(f"--json={tmp_path / 'report.json'}")
    assert main(["bake", "look", str(save(tmp_path / "a.blend")), "-o", str(tmp_path), *flags]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["fix"]["output"] == str(tmp_path) and "ignored" not in report["headline"]
    told = capsys.readouterr().out
    assert re.search(r"Warning: .* no .*camera", told)
    assert re.search(r"Warning: .* no lamps and no world.* studio", told)
    red, green, _ = np.moveaxis(browsing.picture(tmp_path / "render.png"), -1, 0)
    is_box = (red > 1.5 * green) & (red > 0.3)
    assert 0.1 < is_box.mean() < 0.5
    assert not (is_box[[0, -1]].any() or is_box[:, [0, -1]].any())


def test_a_scene_in_which_everything_moves_needs_no_light_map(tmp_path):
    new_scene()
    figure(paint("Red", (0.8, 0.1, 0.1)), (0, 0, 0))
    with pytest.warns(UserWarning, match=r"camera|studio"):
        look = api.bake_look(save(tmp_path / "a.blend"), tmp_path, **SMALL)
    assert look.staging.moving == ("Figure",)
    assert "images" not in json_of(tmp_path / "scene.glb")


def test_someones_own_page_and_bad_input_are_refused(baked, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(BrdfError, match=r"index\.html.* not from a look"):
        api.bake_look(baked[0], tmp_path)
    with pytest.raises(BrdfError, match="export_yup"):
        api.bake_look(baked[0], tmp_path / "out", export_options={"export_yup": False})
    with pytest.raises(BrdfError, match="two outputs"):
        api.bake_look(baked[0], tmp_path / "out", html=tmp_path / "out" / "index.html")
    with pytest.raises(BrdfError, match="holds no look"):
        api.open_look(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def opened(monkeypatch):
    """The addresses that the user's browser is given."""
    urls = []
    monkeypatch.setattr("webbrowser.open", urls.append)
    return urls


def fetch(url, path, **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.getheader("Content-Type")


def test_the_folder_is_served_on_the_loopback_address_until_it_is_closed(baked, opened):
    with closing(api.open_look(baked[1])) as server:
        assert opened == [server.url]
        assert urlsplit(server.url).hostname == "127.0.0.1"
        assert fetch(server.url, "/look.js") == (200, "text/javascript")
        assert fetch(server.url, "/look.js", Host="another.invalid")[0] == 403
    with pytest.raises(ConnectionError):
        fetch(server.url, "/")


def test_the_buttons_bake_the_open_scene_and_show_it(addon, scene, tmp_path, opened):
    scene.render.engine, (scene.render.resolution_x, scene.render.resolution_y) = "CYCLES", SIZE
    figure(paint("Red", (0.8, 0.1, 0.1)), (0, 0, 0))
    world((1, 1, 1))
    save(tmp_path / "a.blend")
    box("Unsaved", paint("Grey", (0.5,) * 3), (1, 0, 0), (1, 1, 1))
    before = bpy.data.objects.keys(), bpy.data.images.keys(), scene.frame_current
    assert bpy.ops.gltf_brdf.bake_look(**SMALL) == {"FINISHED"}
    assert (bpy.data.objects.keys(), bpy.data.images.keys(), scene.frame_current) == before
    assert "Unsaved" in [node["name"] for node in json_of(tmp_path / "look" / "scene.glb")["nodes"]]
    bpy.ops.gltf_brdf.open_look()
    assert fetch(opened[0], "/index.html")[0] == 200
