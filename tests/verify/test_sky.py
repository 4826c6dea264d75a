"""The light in which materials are compared, against three.js and against sums over the sky."""

import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from assets import X, Y, joints, picture, read
from cases import GOLD, material_of
from checking import check, codes
from reports import add
from scenes import dressed

from gltf_brdf.bake.environment import cube
from gltf_brdf.brdf.algebra import normalize, vector
from gltf_brdf.brdf.material import Shading
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.brdf.sky import VIEW, SkyShading
from gltf_brdf.verify.compare.pixels import formula_losses


def plain(color, roughness, **more):
    return Parameters.of(**{"base_color": color, "roughness": roughness, "metallic": 0, **more})


STEEL, BLACK, RED = (0.8, 0.8, 0.8), (0.01, 0.01, 0.01), (0.8, 0.05, 0.05)

# The RMS CIE94 that three.js draws between the two, on a ball under Blender's panoramas.
DRAWN = {
    "a mirror turns hazy": (15.2, plain(STEEL, 0, metallic=1), plain(STEEL, 0.15, metallic=1)),
    "black gloss dulls": (4.8, plain(BLACK, 0.02), plain(BLACK, 0.12)),
    "red darkens": (4.0, plain(RED, 0.4), plain((0.64, 0.04, 0.04), 0.4)),
    "red roughens": (1.3, plain(RED, 0.35), plain(RED, 0.4)),
    "white has another IOR": (1.0, plain(STEEL, 0.5, ior=1.8), plain(STEEL, 0.5)),
}


@pytest.mark.parametrize("name", DRAWN)
def test_the_verdict_is_what_three_draws(name):
    drawn, *both = DRAWN[name]
    assert (formula_losses(*both)[0] > 3) == (drawn > 3)


def test_a_nan_is_the_largest_of_losses():
    sound = plain(RED, 0.4)
    for field in ("base_color", "roughness", "alpha", "normal"):
        with np.errstate(invalid="ignore"):
            broken = replace(sound, **{field: getattr(sound, field) * np.nan})
            assert formula_losses(sound, broken)[0] > 50, field


def test_the_stored_sky_gives_the_light_that_its_pixels_add_up_to():
    path = Path(__file__).parents[2] / "tools" / "write_sky.py"
    spec = importlib.util.spec_from_file_location("write_sky", path)
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    tool.HEIGHT = height = 128
    powers = (tool.panorama() * cube.ring_areas(height)[:, None] / (2 * height)).ravel()
    lights = cube.panorama_directions(height).reshape(3, -1).astype(np.float32)
    for p in (
        plain(RED, 0.5),
        plain(STEEL, 0.3, metallic=1),
        plain(BLACK, 0.6, clearcoat=1, clearcoat_roughness=0.3),
    ):
        for normal in map(
            normalize, (vector(0, 0.1, 1), vector(0.4, 0.3, 1), vector(-0.3, -0.4, 1))
        ):
            turned = replace(p, normal=normal, clearcoat_normal=normal)
            total = Shading(turned, lights, VIEW).reflected @ powers
            assert SkyShading(turned).radiance()[:, 0] == pytest.approx(total, rel=0.2)


def brushed(g):
    return g.bsdf(Base_Color=GOLD, Metallic=1, Roughness=0.3, Anisotropic=0.8)


def glass(g):
    return g.bsdf(Transmission_Weight=1, Roughness=0)


@pytest.mark.parametrize("shader", [brushed, glass])
@pytest.mark.parametrize(("target", "is_large"), [("gltf", False), ("three", True)])
def test_an_engines_environment_is_in_the_model_gap(scene, shader, target, is_large):
    """three.js draws each of these about 20 from Cycles."""
    add("uv_sphere").data.materials.append(material_of(shader))
    assert (check(target=target).materials[0].result.model_gap > 10) == is_large


@pytest.mark.parametrize(("width", "thins"), [(0.06, True), (0.3, False)])
def test_a_fine_cutout_is_warned_of(scene, width, thins):
    wire = np.minimum(joints(12 * (X + Y)), joints(12 * (X - Y))) < width
    image = picture("wire", np.dstack([0 * X + 0.7] * 3 + [wire]), kind="PNG")

    def fence(g):
        color = read(g, image)
        return g.bsdf(Base_Color=color, Alpha=g.math("ROUND", color.node.outputs["Alpha"]))

    dressed(material_of(fence))
    checked = check()
    assert not codes(checked)
    assert ("CUTOUT_THINS" in codes(checked, "warning")) == thins
