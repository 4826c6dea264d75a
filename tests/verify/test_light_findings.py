"""What `verify` says of lamps, their units and metal. The exporter's habits are the real ones."""

import bpy
import pytest
from look_scenes import box, lamp, paint

from gltf_brdf.exporter.run import export_for_checking
from gltf_brdf.gltf.document import load
from gltf_brdf.probe.snapshot.scene import read_inventory
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.explain.light import light_findings
from gltf_brdf.verify.files.alone import verify_alone
from gltf_brdf.verify.options import VerifyOptions


@pytest.fixture
def said(scene, tmp_path):
    scene.render.engine = "CYCLES"
    box("Box", paint("Grey", (0.5,) * 3), (0, 0, 0), (1, 1, 1))

    def run(mode="COMPAT", target="gltf", lights=True):
        options = {"export_lights": lights, "export_import_convert_lighting_mode": mode}
        document = load(export_for_checking(tmp_path, options))
        found = light_findings(document, target, read_inventory(), lights)
        return {(one.code, *one.objects): one.message for one in found}

    return run


def test_lamps_that_come_through_are_not_spoken_of(said):
    lamp("SUN", (1, 1, 3), energy=1, color=(1, 0.5, 0.2), exposure=1)
    lamp("SPOT", (0, 0, 3), energy=100, use_temperature=True, temperature=3000)
    lamp("AREA", (0, 0, 3)).hide_render = True
    assert said() == {}


def test_the_standard_units_are_white_unless_the_camera_is_physical(said):
    lamp("SUN", (1, 1, 3), energy=1, exposure=1)
    assert "1,366 lux" in said("SPEC")["LAMP_UNITS", "Sun"]  # 2 W/m² at 683 lm/W
    assert len(said("SPEC")) == 1
    assert said("SPEC", "filament") == said("SPEC", lights=False) == {}


def test_a_strength_that_the_exporter_changes_is_measured(said):
    lamp("SUN", (1, 1, 3), energy=1)
    point = lamp("POINT", (0, 0, 3), energy=10).data
    assert "12.6 times" in said("RAW")["LAMP_CHANGED", "Point"]  # watts for candela: 4π
    if point.node_tree is None:
        point.use_nodes = True
    strength = point.node_tree.nodes["Emission"].inputs["Strength"]
    strength.default_value = 4
    assert said() == {
        ("LAMP_CHANGED", "Point"): '"Point" is 0.25 times as strong in the file as in Cycles.'
    }
    point.node_tree.links.new(point.node_tree.nodes.new("ShaderNodeTexNoise").outputs[0], strength)
    assert "nodes" in said()["LAMP_CHANGED", "Point"]


def test_a_sun_with_nodes_loses_its_strength(said):
    sun = lamp("SUN", (1, 1, 3), energy=5).data
    if sun.node_tree is None:
        sun.use_nodes = True
    assert "0.2 times" in said()["LAMP_CHANGED", "Sun"]


def test_metal_needs_an_environment_where_none_comes_with_the_viewer(said):
    box("Bar", paint("Gold", (1, 0.8, 0.3), Metallic=1), (2, 0, 0), (1, 1, 1))
    assert said(lights=False) == {}
    assert '"Gold"' in said(lights=False, target="babylon")["METAL_UNLIT", "Bar"]
    assert list(said()) == [("METAL_UNLIT", "Bar")]


def test_verify_reports_them_with_a_remedy_and_fails_nothing(said, scene, tmp_path):
    lamp("AREA", (0, 0, 3))
    lamp("SUN", (1, 1, 3), energy=1)
    said("SPEC")
    alone = verify_alone(tmp_path / "export.glb", VerifyOptions())
    assert [one.code for one in alone.findings] == ["LAMP_UNITS"]
    scene["glTF2ExportSettings"] = {"export_lights": True}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    result = verify_blend(tmp_path / "a.blend", VerifyOptions())
    found = {one.code: one for one in result.findings if one.code.startswith("LAMP")}
    assert found.keys() == {"LAMP_DROPPED", "LAMP_UNITS"}
    assert found["LAMP_DROPPED"].objects == ("Area",)
    assert all("bake look" in one.remedy for one in found.values())
    assert result.exit_status == 0
