"""Fix writes a material's animation as channels. An engine plays them in the benchmarks."""

import animated
import bpy
import numpy as np
import pytest
from animated import LAST, MATERIALS, inputs, key, plane
from assets import grey, read
from cases import BLUE, RED
from scenes import save

from gltf_brdf.gltf import materials
from gltf_brdf.gltf.channels import channels_of
from gltf_brdf.gltf.document import load
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.options import VerifyOptions

POINTER = {"export_pointer_animation": True, "export_animation_mode": "SCENE"}
EXPECTED = {
    "pulse": ["emissiveFactor"],
    "glow_from_nothing": ["emissiveFactor"],
    "fade_of_a_procedural": ["baseColorFactor"],
    "fade_by_a_mix_shader": ["baseColorFactor"],
    "colour_through_a_ramp": ["baseColorFactor"],
    "tint_of_an_image": ["baseColorFactor"],
    "driven_roughness": ["roughnessFactor"],
    "belt": ["offset"],
    "turning_ramped_image": ["offset", "rotation"],
    "dissolve": ["alphaCutoff"],
    "swelling_normal_map": ["scale"],
    "object_colour": ["baseColorFactor"],
    "strip_in_a_group": ["clearcoatFactor"],
}


@pytest.fixture
def fix(scene, tmp_path):
    """Returns the result, the file, and its channels by the last word of their paths."""

    def run(**options):
        path, model = save(tmp_path / "in.blend"), tmp_path / "out.glb"
        result = fix_blend(path, model, VerifyOptions(**options), FixOptions())
        file = load(model)
        channels = (channel for own in channels_of(file).values() for channel in own)
        return result, file, {channel.path.rpartition("/")[2]: channel for channel in channels}

    return run


@pytest.mark.parametrize("name", MATERIALS)
def test_what_separates_is_repaired(fix, name):
    MATERIALS[name]()
    result, _, channels = fix()
    assert (result.before.verdicts, result.check.verdicts) == ({"fail"}, {"pass"})
    assert sorted(channels) == EXPECTED[name]


def test_a_long_ramp_has_few_keys_and_blenders_values(fix, scene):
    nodes = plane(lambda g: g.bsdf(Base_Color=g.ramp(g.value(0), (0, RED), (1, BLUE))))
    key(nodes["Value"].outputs[0], (1, 0), (2000, 1))
    scene.frame_end, frames, wanted = 2500, np.arange(1, 2500, 97), []
    for frame in frames:
        scene.frame_set(frame)
        wanted.append(
            nodes["Color Ramp"].color_ramp.evaluate(nodes["Value"].outputs[0].default_value)
        )
    channel = fix()[2]["baseColorFactor"]
    assert len(channel.times) < 20
    assert pytest.approx(np.array(wanted), abs=0.012) == channel.at(frames / 24).T


def test_a_glow_keyed_from_nothing_keeps_its_own_image_and_rests_dark(fix):
    animated.glow_from_nothing()
    result, file, _ = fix()
    assert 'its own image, "tile"' in " ".join(result.repairs[0].steps)
    assert materials.read(file, 0).factor("emissive_color") == (0, 0, 0)


def test_the_exporters_channels_give_way_to_those_that_suit_the_bake(fix):
    animated.fade_of_a_procedural()
    result, file, channels = fix(export_options=POINTER)
    assert result.check.verdicts == {"pass"} and materials.read(file, 0).alpha_mode == "BLEND"
    assert len(channels_of(file)[0]) == 1
    ends = channels["baseColorFactor"].at(np.array([1, LAST]) / 24)
    assert ends[3] == pytest.approx([1, 0], abs=1e-3) and np.ptp(ends[:3], axis=1).max() < 1e-3


@pytest.mark.parametrize("slides", [False, True])
def test_channels_join_the_clip_of_their_object(fix, slides):
    animated.pulse()
    key(bpy.context.object, (1, (0, 0, 0)), (LAST, (1, 0, 0)), name="location")
    result, file, channels = fix(export_options={"export_anim_slide_to_zero": slides})
    (clip,), glow = file.json["animations"], channels["emissiveFactor"]
    assert [c["target"]["path"] for c in clip["channels"]] == ["translation", "pointer"]
    assert 24 * glow.times[glow.values[0].argmax()] == pytest.approx(11 - slides)
    assert result.check.verdicts == {"pass"}


def test_what_does_not_separate_fails_and_says_so(fix):
    def shader(g):
        stains = g.out("TexChecker", {0: g.coords("Object"), "Color1": RED, "Color2": BLUE})
        return g.bsdf(
            Base_Color=g.mix("OVERLAY", 1.0, read(g, animated.tile(), g.mapping()), stains)
        )

    key(plane(shader)["Mapping"].inputs["Location"], (1, (0, 0, 0)), (LAST, (0.4, 0, 0)))
    result, _, _ = fix()
    assert result.check.verdicts == {"fail"}
    assert "no still texture with animated factors" in result.repairs[0].steps[-1]


def test_godot_gets_the_keys_of_a_colour_in_srgb(fix):
    key(inputs(plane(lambda g: g.bsdf()))["Base Color"], (1, grey(0.2)), (LAST, grey(0.5)))
    result, file, channels = fix(export_options=POINTER, target="godot")
    (before,), (after,) = result.before.materials, result.check.materials
    assert "takes an animated colour for sRGB" in before.findings[0].message
    assert (before.verdict, after.verdict) == ("fail", "pass")
    # Godot itself loads a still 0.2 as 0.4845.
    assert channels["baseColorFactor"].values[0, 0] == pytest.approx(0.4845, abs=2e-3)
    assert materials.read(file, 0).factor("base_color")[0] == pytest.approx(0.2, abs=2e-3)


def test_for_a_target_that_plays_nothing_the_exporters_channels_are_spared(fix):
    nodes = plane(lambda g: g.bsdf(Base_Color=g.ramp(animated.noise(g), (0, RED), (1, BLUE))))
    key(inputs(nodes)["Roughness"], (1, 0.45), (LAST, 0.5))
    _, file, channels = fix(export_options=POINTER, target="three")
    assert channels["roughnessFactor"].values[0, [0, -1]] == pytest.approx([0.45, 0.5])
    assert "base_color" in materials.read(file, 0).textures


def test_no_channel_is_written_for_one_who_has_turned_animation_off(fix):
    MATERIALS["pulse"]()
    result, file, _ = fix(export_options={"export_animations": False})
    assert "animations" not in file.json
    assert "Animation is off" in result.before.materials[0].findings[0].message
