"""An animated material is as good as its worst frame."""

import animated
import bpy
import numpy as np
import pytest
from animated import LAST, inputs, key, plane
from assets import grey
from cases import BLUE, RED
from scenes import save

from gltf_brdf.gltf.channels import Channel
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

POINTER = {"export_pointer_animation": True, "export_animation_mode": "SCENE"}


@pytest.fixture
def check(scene, tmp_path):
    def run(export_options=POINTER, **options):
        options = VerifyOptions(export_options=export_options, **options)
        return verify_blend(save(tmp_path / "a.blend"), options).materials[0]

    return run


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("STEP", [2, 6], [2, 2, 2, 6, 6]),
        ("LINEAR", [2, 6], [2, 2, 3, 6, 6]),
        # The specification's sum at t = 1/4 of 2 s: 27/32 × 2 + 9/32 × 1 + 5/32 × 6 - 3/32 × 4.
        ("CUBICSPLINE", [9, 2, 1, 4, 6, 9], [2, 2, 81 / 32, 6, 6]),
    ],
)
def test_channels_are_played_by_the_specification(kind, values, expected):
    channel = Channel(0, "", np.array([1, 3], np.float32), np.array([values], np.float32), kind)
    assert channel.at(np.array([0, 1, 1.5, 3, 4]))[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("export_options", "target", "reason"),
    [
        ({}, "gltf", "Animation Pointer is off"),
        ({"export_pointer_animation": True}, "gltf", "only in the modes Scene and NLA Tracks"),
        (POINTER, "three", "does not play"),
    ],
)
def test_a_pulse_that_is_lost_is_found_with_its_frame_and_reason(
    check, export_options, target, reason
):
    animated.pulse()
    bpy.context.scene.frame_end = 600
    result = check(export_options, target=target)
    (found,) = (f for f in result.findings if f.severity == "error")
    assert (result.frame, found.code) == (11, "ANIMATED") and reason in found.message


@pytest.mark.parametrize("start", [-5, 3])
@pytest.mark.parametrize("slides", [False, True])
def test_what_the_exporter_animates_passes_wherever_its_clip_starts(check, scene, start, slides):
    nodes = plane(lambda g: g.bsdf(Roughness=0.2))
    key(inputs(nodes)["Base Color"], (4, RED), (9, BLUE), (12, grey(0.9)))
    scene.frame_start = start
    result = check(POINTER | {"export_anim_slide_to_zero": slides})
    assert (result.verdict, result.findings) == ("pass", ()) and result.frame is not None


def test_a_fade_is_no_needless_blend(check):
    key(inputs(plane(lambda g: g.bsdf(Base_Color=RED)))["Alpha"], (1, 0.999), (LAST, 0))
    assert check().findings == ()


def test_nodes_beyond_the_exporter_are_named(check):
    animated.colour_through_a_ramp()
    (found,) = (f for f in check().findings if f.code == "ANIMATED")
    assert (found.severity, found.node) == ("error", "Value") and "no channel" in found.message


def test_keys_that_change_nothing_are_no_loss(check):
    key(inputs(plane(lambda g: g.bsdf()))["Roughness"], (1, 0.3), (LAST, 0.3))
    result = check({})
    assert (result.verdict, result.frame, result.findings) == ("pass", None, ())


def test_a_tiny_lamp_that_lights_once_is_found(check):
    def shader(g):
        near = g.node("VectorMath", {0: g.coords("Object"), 1: (0.3, 0.4, 0)}, operation="DISTANCE")
        lit = g.math("MULTIPLY", g.math("LESS_THAN", near.outputs[1], 0.015), g.value(0))
        return g.bsdf(Base_Color=g.mix("MIX", lit, grey(1), RED))

    key(plane(shader)["Value"].outputs[0], (16, 0), (17, 1), (18, 0))
    result = check({})
    assert (result.verdict, result.frame) == ("fail", 17)


def test_a_colour_that_follows_its_objects_motion_counts(check):
    def shader(g):
        height = g.node("SeparateXYZ", {0: g.node("ObjectInfo").outputs["Location"]}).outputs[2]
        return g.bsdf(Base_Color=g.ramp(height, (0, grey(1)), (1, BLUE)))

    plane(shader)
    key(bpy.context.object, (1, (0, 0, 0)), (LAST, (0, 0, 1)), name="location")
    result = check({})
    assert result.frame > 20 and "ANIMATED" in {f.code for f in result.findings}


def test_whoever_ignores_the_animation_gets_the_frame_that_they_see(check):
    animated.pulse()
    result = check({}, ignore=("ANIMATED",))
    assert (result.verdict, result.frame, result.export_loss) == ("pass", None, 0)


def test_a_failure_that_is_ignored_hides_no_later_frame(check):
    animated.fade_of_a_procedural()
    result = check({}, ignore=("PROCEDURAL",))
    assert {f.code for f in result.findings if f.severity == "error"} == {"ANIMATED"}
