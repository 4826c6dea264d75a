"""`verify --target` and `fix --target` on real scenes.

The written files are held to the rules that the engines were measured to need, read from their
JSON. benchmarks/engine_fix.py draws the same materials in the engines themselves.
"""

import engine_cases
import pytest
from cases import Case
from engine_cases import PLACED
from scenes import save

from gltf_brdf.gltf.document import load
from gltf_brdf.gltf.scene import instances
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

REPEAT, CLAMP = 10497, 33071


@pytest.fixture
def fix(scene, tmp_path):
    """The result, and the written file's JSON with its materials by name."""

    def run(target, shaders, **export_options):
        engine_cases.build(shaders)
        path, options = (
            save(tmp_path / "in.blend"),
            VerifyOptions(target=target, export_options=export_options),
        )
        result = fix_blend(path, tmp_path / "out.glb", options, FixOptions())
        root = load(tmp_path / "out.glb").json
        return result, root, {material["name"]: material for material in root["materials"]}

    return run


def slots(owner):
    for key, value in owner.items():
        if key.endswith("Texture"):
            yield key, value
        elif isinstance(value, dict):
            yield from slots(value)


def by_name(file):
    return {material.name: material for material in file.materials}


@pytest.mark.parametrize(
    ("target", "verdict", "code"),
    [("gltf", "pass", "OTHER_ENGINE"), ("godot", "fail", "ENGINE_MISREADS")],
)
def test_a_second_uv_map(scene, tmp_path, target, verdict, code):
    Case(engine_cases.two_uv_maps, "").build()
    (material,) = verify_blend(save(tmp_path / "in.blend"), VerifyOptions(target=target)).materials
    (finding,) = (f for f in material.findings if f.code != "MODEL_GAP")
    assert (material.verdict, finding.code) == (verdict, code)
    assert "Godot 4." in finding.message and "UV map" in finding.message


@pytest.mark.parametrize(("target", "sets"), [("three", 4), ("babylon", 6)])
def test_a_texture_is_moved_off_a_uv_map_that_the_engine_lacks(fix, target, sets):
    result, _, materials = fix(target, [engine_cases.seventh_uv_map])
    (before,), (after,) = result.before.materials, result.check.materials
    assert (before.verdict, after.verdict) == ("fail", "pass")
    assert "UV map" in before.findings[0].message
    ((_, slot),) = slots(materials["seventh_uv_map"])
    assert slot.get("texCoord", 0) < sets


def test_godot_gets_one_uv_set_one_transform_and_one_sampler(fix):
    result, root, materials = fix("godot", (*PLACED, engine_cases.patchy_coat))
    passed = {m.name for m in result.before.materials if m.verdict == "pass"}
    assert passed == {"second_uv_map", "bright_lamp"}
    assert [m.name for m in result.check.materials if m.verdict != "pass"] == ["patchy_coat"]
    for material in materials.values():
        lookups = {}
        for key, slot in slots(material):
            moved = slot.get("extensions", {}).get("KHR_texture_transform", {})
            sampler = root["samplers"][root["textures"][slot["index"]]["sampler"]]
            wraps = {sampler.get(axis, REPEAT) for axis in ("wrapS", "wrapT")}
            assert not moved.get("rotation")
            assert wraps in ({REPEAT}, {CLAMP})
            lookups[key] = slot.get("texCoord", 0), moved, wraps
        shared = lookups.get("baseColorTexture", (0, {}, {REPEAT}))
        assert all(lookup == shared for lookup in lookups.values()), material["name"]


def test_godot_gets_a_texture_in_place_of_vertex_colours(fix, tmp_path):
    result, _, materials = fix("godot", [engine_cases.painted])
    assert result.before.verdicts == {"fail"} and result.check.verdicts == {"pass"}
    assert "baseColorTexture" in materials["painted"]["pbrMetallicRoughness"]
    (drawn,) = instances(load(tmp_path / "out.glb"))
    assert (drawn.primitive.attribute("COLOR_0") == 1).all()


def test_what_godot_ignores_is_folded_and_the_rest_is_told(fix):
    shaders = engine_cases.lacquer, engine_cases.dull, engine_cases.glass
    result, _, materials = fix("godot", shaders)
    assert not any(material.get("extensions") for material in materials.values())
    roughness = {n: m["pbrMetallicRoughness"]["roughnessFactor"] for n, m in materials.items()}
    assert 0.2 <= roughness["lacquer"] < 0.35 and roughness["dull"] > 0.55
    assert materials["glass"]["alphaMode"] == "BLEND"
    assert all(repair.loss_after < 0.8 * repair.loss_before for repair in result.repairs)
    (left,) = (f for f in by_name(result.check)["lacquer"].findings if f.severity == "error")
    assert left.message.startswith("Godot 4.7.2 ignores the coat. After the repair")


def test_filament_gets_what_it_turns_into_the_right_values(fix):
    result, _, materials = fix(
        "filament", (engine_cases.bright_lamp, engine_cases.high_ior, engine_cases.velvet)
    )
    lamp = materials["bright_lamp"]["extensions"]["KHR_materials_emissive_strength"]
    assert lamp["emissiveStrength"] ** 2 == pytest.approx(2.5, rel=0.01)
    for name in ("high_ior", "velvet"):
        extensions = materials[name]["extensions"]
        assert "KHR_materials_specular" in extensions and "KHR_materials_ior" not in extensions
    assert {by_name(result.check)[name].verdict for name in ("bright_lamp", "high_ior")} == {"pass"}


def test_three_gets_tangents_and_a_base_normal_map(fix):
    result, root, materials = fix(
        "three", (engine_cases.tiled_normal_map, engine_cases.hammered_coat)
    )
    assert result.before.verdicts == {"fail"} and result.check.verdicts == {"pass"}
    assert all("TANGENT" in mesh["primitives"][0]["attributes"] for mesh in root["meshes"])
    assert "normalTexture" in materials["hammered_coat"]


def test_filament_gets_no_webp(fix):
    result, root, _ = fix("filament", (engine_cases.two_tilings,), export_image_format="WEBP")
    assert result.before.verdicts == {"fail"} and result.check.verdicts == {"pass"}
    assert "image/webp" not in {image["mimeType"] for image in root["images"]}
