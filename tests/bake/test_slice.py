import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from bake_reference import image_note, read_image

from gltf_brdf.api.slice import bake_slice
from gltf_brdf.bake.options import SliceOptions
from gltf_brdf.bake.slice import blend as slice_blend
from gltf_brdf.brdf.slices import light_angles
from gltf_brdf.cli import main
from gltf_brdf.errors import BrdfError
from gltf_brdf.imaging.canvas import paint
from gltf_brdf.imaging.drawing import Drawing, Line
from gltf_brdf.imaging.plot import polar_plot, polar_svg
from gltf_brdf.progress import silent

SVG = "{http://www.w3.org/2000/svg}"
PAINT = {"base_color": (0.8, 0.1, 0.1), "metallic": 0, "roughness": 0.5}
COAT = {"clearcoat": 0.7, "clearcoat_roughness": 0.2}


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def schlick(cosine):
    return 0.04 + 0.96 * (1 - cosine) ** 5


@pytest.mark.parametrize("formulas", ["spec", "cook-torrance"])
def test_slices_hold_each_lobe_by_half_and_difference_angle(tmp_path, formulas):
    bake_slice(tmp_path, parameters=PAINT | COAT, size=12, formulas=formulas)
    angles = (np.arange(12) + 0.5) / 12 * np.pi / 2
    n_dot_h, v_dot_h = np.meshgrid(np.cos(angles), np.cos(angles[::-1]))
    n_dot_v = n_dot_h * v_dot_h  # N·L too, as φd is 90°

    def dv(roughness):
        a2 = roughness**4
        d = a2 / np.pi / (n_dot_h**2 * (a2 - 1) + 1) ** 2
        return d / (4 * n_dot_v * np.sqrt(a2 + (1 - a2) * n_dot_v**2))

    coat = 0.7 * schlick(n_dot_v if formulas == "spec" else v_dot_h)
    expected = {
        "specular": schlick(v_dot_h) * dv(0.5),
        "clearcoat": coat * dv(0.2),
        "diffuse": (1 - schlick(v_dot_h)) * 0.8 / np.pi,
    }
    base = expected["specular"] + expected["diffuse"]
    expected["brdf"] = base * (1 - coat) + expected["clearcoat"]
    for lobe, red in expected.items():
        path = tmp_path / f"slice_{lobe}.exr"
        assert read_image(path)[..., 0] == pytest.approx(red, rel=1e-4), lobe
        assert image_note(path, "formulas") == formulas


def test_a_matte_sphere_is_lit_from_the_upper_left(tmp_path):
    bake_slice(tmp_path, parameters={"metallic": 0, "specular": 0}, size=33, angle=60)
    x, y = np.meshgrid(np.linspace(-32, 32, 33) / 33, np.linspace(32, -32, 33) / 33)
    inside = x * x + y * y < 1
    n_dot_l = (y - x) * (3 / 8) ** 0.5 + np.sqrt((1 - x * x - y * y) * inside) / 2
    sphere = read_image(tmp_path / "slice_sphere.exr")
    assert np.array_equal(sphere[..., 3], inside)
    assert sphere[..., 1] == pytest.approx(np.maximum(n_dot_l, 0) * inside / np.pi, abs=1e-6)


def test_the_plot_puts_decades_on_even_rings_and_angles_from_the_normal():
    plot = polar_plot(np.array([-90, 0, 30]), {"Lobe": np.array([0.01, 10, 0])}, 30)
    *_, eye, curve, _legend = plot.lines
    centre, rim = eye.points
    radius = np.linalg.norm(rim - centre)
    assert (rim - centre) / radius == pytest.approx([-0.5, -(0.75**0.5)])
    assert (curve.points - centre) / radius == pytest.approx(
        np.array([[-1 / 4, 0], [0, -1], [0, 0]])
    )
    assert {"0.01", "0.1", "1", "10"} <= {label.text for label in plot.labels}


def test_names_in_a_plot_stay_text():
    angles = light_angles(45)
    svg = polar_svg(angles, {'<b> & "c"': angles * np.nan}, 45, "</title>\x00é")
    assert {'<b> & "c"', "</title>\ufffdé"} <= set(texts(svg))


def test_a_painted_line_has_its_place_width_and_colour():
    line = Line(np.array([(-5, 4), (4, 4), (30, 4)]), "#ff0000", 2)
    red, green, _ = paint(Drawing(10, 8, "", [line], []), 2)
    assert (red == 1).all()
    assert np.array_equal(green.T, np.tile([1] * 6 + [0] * 4 + [1] * 6, (20, 1)))


@pytest.mark.parametrize("first", ["numpy", "bpy"])
def test_text_stands_on_its_baseline_at_its_anchor(tmp_path, first):
    """In a process of its own, since what letters it depends on whether Blender is loaded."""
    script = f"""
import {first}, numpy
from gltf_brdf.imaging.text import Label, lettering
numpy.save("text.npy", lettering([Label("H\\xc9H", 50, 30, anchor=0.5, size=20)], 1, 100, 40))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    rows, columns = np.nonzero(np.load(tmp_path / "text.npy") > 0.5)
    assert rows.max() == pytest.approx(29.5, abs=1) and rows.min() < 14  # the accent
    assert (columns.min() + columns.max()) / 2 == pytest.approx(50, abs=2)


def test_the_command_bakes_typed_values_without_bpy(tmp_path):
    script = """
import sys
from gltf_brdf.cli import main
typed = "--base-color 0.5 --metallic 0 --sheen-color 1,0,0 --sheen-roughness 0.5"
assert main(f"bake slice {typed} --size 8 --format png -o out".split()) == 0
assert "bpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert read_image(tmp_path / "out" / "slice.png").std() > 0.1
    assert "Sheen" in texts((tmp_path / "out" / "slice_polar.svg").read_text(encoding="utf-8"))
    assert read_image(tmp_path / "out" / "slice_sheen.png")[..., 0].max() == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--roughness 2", "Roughness must be a number from 0 to 1"),
        ("--metallic nan", "Metallic must be"),
        ("--base-color 1,1", "one or three numbers"),
        ("--size 99999", "from 1 to 2048"),
        ("--angle 90", "from 0 to 89"),
        ("--material Paint", "needs the file"),
        ("absent.glb", "no such file"),
        ("absent.glb --roughness 1", "not both"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(tmp_path, capsys, arguments, message):
    assert main(["bake", "slice", *arguments.split(), "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def add_material(name, *, worn=True, **inputs):
    import bpy

    material = bpy.data.materials.new(name)
    material.use_fake_user = True
    if material.node_tree is None:
        material.use_nodes = True
    node = material.node_tree.nodes["Principled BSDF"]
    node.distribution = "GGX"  # single scattering, as in glTF
    for key, value in inputs.items():
        node.inputs[key.replace("_", " ")].default_value = value
    if worn:
        bpy.ops.mesh.primitive_plane_add(
            location=(3 * len(bpy.data.objects), 0, 0), rotation=(1, 0, 2)
        )
        bpy.context.object.data.materials.append(material)
    return material.node_tree, node


def saved(folder):
    import bpy

    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    return folder / "scene.blend"


def test_materials_of_a_glb_match_typed_values_and_get_safe_names(scene, tmp_path):
    import bpy

    add_material("../Paint", Base_Color=(0.8, 0.1, 0.1, 1), Coat_Weight=0.7, Coat_Roughness=0.2)
    add_material("_._paint")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    paths = bake_slice(tmp_path / "out", source=tmp_path / "a.glb", size=8)
    assert set(paths) == set((tmp_path / "out").iterdir())
    assert [p.name for p in paths if p.name.endswith("slice.png")] == [
        "_._Paint_slice.png",
        "_._paint.2_slice.png",
    ]
    bake_slice(tmp_path, parameters=PAINT | COAT, size=8)
    expected = read_image(tmp_path / "slice_brdf.exr")
    assert read_image(tmp_path / "out" / "_._Paint_slice_brdf.exr") == pytest.approx(expected)
    with pytest.raises(BrdfError, match=r'no material is named "Chrome".*"_\._paint"'):
        bake_slice(tmp_path, source=tmp_path / "a.glb", materials="Chrome")


def test_cycles_lobe_lies_beside_the_formula_and_agrees_for_a_metal(scene, tmp_path):
    add_material("Gold", worn=False, Metallic=1, Base_Color=(1, 0.7, 0.3, 1), Alpha=0.5)
    add_material("Other")
    paths = bake_slice(tmp_path / "out", source=saved(tmp_path), materials=["Gold"], size=16)
    assert all(path.name.startswith("Gold_slice") for path in paths)
    assert "Cycles" in texts(paths[1].read_text(encoding="utf-8"))
    for ours, measured in (("brdf", "cycles"), ("sphere", "cycles_sphere")):
        images = [read_image(tmp_path / "out" / f"Gold_slice_{n}.exr") for n in (ours, measured)]
        assert images[1][2:, :-2] == pytest.approx(images[0][2:, :-2], rel=2e-3, abs=1e-4)


def test_a_procedural_material_is_sliced_where_it_is_most_typical(scene, tmp_path):
    tree, principled = add_material("Striped", Specular_IOR_Level=0)
    position, axes = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeSeparateXYZ")
    ramp = tree.nodes.new("ShaderNodeValToRGB")
    ramp.color_ramp.interpolation = "CONSTANT"
    ramp.color_ramp.elements[1].position = 0.3
    ramp.color_ramp.elements[1].color = (0.2, 0.4, 0.6, 1)
    tree.links.new(position.outputs["UV"], axes.inputs[0])
    tree.links.new(axes.outputs["X"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], principled.inputs["Base Color"])

    slice_blend.bake(saved(tmp_path), tmp_path, SliceOptions(size=4), silent)
    for lobe in ("diffuse", "cycles"):
        found = read_image(tmp_path / f"Striped_slice_{lobe}.exr") * np.pi
        assert np.abs(found - (0.2, 0.4, 0.6)).max() < 1e-3


def test_a_missing_image_is_an_error_and_not_magenta(scene, tmp_path):
    import bpy

    tree, principled = add_material("Crate")
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Planks", 1, 1)
    texture.image.source, texture.image.filepath = "FILE", "//absent.png"
    tree.links.new(texture.outputs["Color"], principled.inputs["Base Color"])
    with pytest.raises(BrdfError, match=r'"Crate" needs ".*absent\.png'):
        slice_blend.bake(saved(tmp_path), tmp_path, SliceOptions(size=4), silent)
