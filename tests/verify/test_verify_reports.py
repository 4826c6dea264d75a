"""Each scene from a public report gets the outcome in its docstring."""

import bpy
import pytest
from reports import REPORTS, build

from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.verify.result import Report

OUTCOMES = {
    "alpha_opaque_blend": ("warning", "NEEDLESS_BLEND", "BLEND"),
    "culled_flipped_faces": ("error", "SIDEDNESS", "Backface Culling"),
    "backfacing_two_sides": ("error", "BACKFACING", "Backfacing"),
    "glass_bsdf": ("error", "SHADER_NOT_EXPORTED", "Glass BSDF"),
    "glass_bsdf_clear": ("error", "SHADER_NOT_EXPORTED", "Glass BSDF"),
    "mirror_unapplied": ("error", "MODIFIER_SHAPE", "Apply Modifiers"),
    "nodes_set_material": ("error", "MODIFIER_LOOK", '"Red"'),
    "nodes_colour_attribute": ("error", "MODIFIER_LOOK", "Apply Modifiers"),
    "nodes_colour_attribute_applied": ("note", "VIEW_TRANSFORM", ""),
    "hidden_object_exported": ("warning", "HIDDEN_OBJECT", '"Cube"'),
    "no_material": ("warning", "NO_MATERIAL_ON_FACES", '"Sphere"'),
    "second_uv_renders": ("note", "OTHER_ENGINE", "Godot"),
    "fix_adds_second_uv": ("error", "PROCEDURAL", "Noise Texture"),
    "clip_decal": ("error", "TEXTURE_COORDINATES", "Clip"),
    "udim_tile_border": ("error", "WRONG_UVS", "UDIM"),
    "image_sequence": ("error", "ANIMATED", "frame"),
    "draco_stray_uv": ("error", "QUANTIZATION", "stray islands"),
    "toon_import_group": ("error", "MIXED_SHADERS", "Mix Shader"),
    "viewport_colour_only": ("note", "SOLID_VIEW_COLOR", "Solid view"),
    "view_transform": ("note", "VIEW_TRANSFORM", "AgX view transform and an exposure of -1.5"),
    "missing_library_group": ("error", "MISSING_LIBRARY", "library.blend"),
    "unfixable_input_blocks_sheen": ("error", "VIEW_DEPENDENT", "direction of view"),
}
"""The worst severity, and a finding that has it: its code and something that it says."""

BEYOND_FIX = (
    "backfacing_two_sides",
    "draco_stray_uv",
    "missing_library_group",
    "unfixable_input_blocks_sheen",
)


@pytest.mark.parametrize("name", REPORTS)
def test_outcome(tmp_path, name):
    if name.startswith("draco") and bpy.app.version >= (5, 0):
        pytest.skip("the bpy module of Blender 5 lacks the Draco library")
    severity, code, words = OUTCOMES[name]
    file = verify_blend(build(name, tmp_path), VerifyOptions())
    findings = [*file.findings, *(f for material in file.materials for f in material.findings)]
    assert min(findings, key=lambda finding: finding.rank).severity == severity
    found = next(f for f in findings if f.code.startswith(code) and f.severity == severity)
    assert words in found.message + found.remedy
    assert Report("", "", 0, (file,)).exit_status == (severity == "error")
    if severity == "error":
        assert found.fixable == ("Fix" in found.remedy) == (name not in BEYOND_FIX)
