"""Footprints lie where they should, and tell blur and noise from what a pixel would show."""

from dataclasses import replace

import numpy as np
import pytest
from gltf_files import grid, sphere

from gltf_brdf.brdf.algebra import normalize
from gltf_brdf.brdf.parameters import Parameters
from gltf_brdf.gltf.primitive import Primitive
from gltf_brdf.gltf.scene import Instance
from gltf_brdf.gltf.surface import scatter
from gltf_brdf.gltf.walk import walk
from gltf_brdf.verify.compare.footprint import SIGMA, Footprints, spread
from gltf_brdf.verify.compare.lighting import GLANCING
from gltf_brdf.verify.compare.pixels import Pixels, formula_losses
from gltf_brdf.verify.measure.scale import Scale

PLASTIC = Parameters.of(base_color=(0.4, 0.4, 0.4), metallic=0, roughness=0.5)


def loose(mesh, scale=(1, 1, 1)):
    """The mesh with no vertex shared, as if every edge were a UV seam."""
    corners = mesh["indices"]
    arrays = {k: np.float32(v)[corners].T.copy() for k, v in mesh.items() if k != "indices"}
    return Instance(("Object",), 0, np.diag([*scale, 1.0]), Primitive(arrays))


@pytest.mark.parametrize("cells", [1, 150])
def test_a_path_runs_straight_across_edges_and_turns_back_at_the_border(cells):
    centres = scatter(loose(grid(cells), (2, -1, 1)), 200)
    ends = walk(centres, np.tile([[0.05], [-0.03], [0]], 200)).position
    x, y, _ = centres.position + np.array([[0.05], [-0.03], [0]])
    assert np.allclose(ends[:2], [2 - abs(2 - x), abs(y + 1) - 1], atol=5e-4)


def test_a_footprint_keeps_its_width_on_a_dense_ball():
    centres = scatter(loose(sphere(120)), 50)
    offsets = spread(centres, 0.1).position.reshape(3, 50, -1) - centres.position[..., None]
    assert np.sqrt(np.square(offsets).sum(0).mean(1) / 2) == pytest.approx(SIGMA * 0.1, rel=0.1)


@pytest.mark.parametrize(("side", "detail"), [(0.512, 0.0014), (24, 0.016), (1000, 0.345)])
def test_the_default_detail_follows_the_objects_size(side, detail):
    scale = Scale.of_object([loose(grid(1), (side, side, 1))])
    assert scale.detail == pytest.approx(detail, rel=0.02)


def worst(wanted, held):
    """The largest loss between two functions of x and y, which are given in pixels."""
    x, y, _ = spread(scatter(loose(grid(1), (512, 512, 1)), 60), 1.0).position
    return formula_losses(wanted(x, y), held(x, y), Footprints.whole(60)).max()


def grey(level):
    return replace(PLASTIC, base_color=np.float32([level] * 3))


def ripples(x, depth):
    normal = normalize(np.float32([depth * np.sin(x * 2 * np.pi / 4), 0 * x, 1 + 0 * x]))
    return replace(PLASTIC, normal=normal, clearcoat_normal=normal)


def test_grain_finer_than_a_pixel_is_its_mean_and_hides_no_tint():
    def grain(x, y):
        return grey(np.random.default_rng(0).uniform(0, 0.8, len(x)))

    assert worst(grain, lambda x, y: PLASTIC) < 2
    assert worst(grain, lambda x, y: grey([0.28])) > 4


@pytest.mark.parametrize(("shift", "passes"), [(0.15, True), (0.6, False)])
def test_an_edge_may_move_by_a_small_part_of_a_pixel(shift, passes):
    def stripes(offset):
        return lambda x, y: grey(0.02 + 0.8 * ((x + offset) % 12 < 6))

    assert (worst(stripes(0), stripes(shift)) < 3) == passes


def test_relief_counts_and_a_slight_shift_of_it_does_not():
    assert worst(lambda x, y: ripples(x, 0.4), lambda x, y: ripples(x + 0.1, 0.4)) < 1.5
    assert worst(lambda x, y: ripples(x, 0.4), lambda x, y: PLASTIC) > 6


def speckled(seed, count):
    rng = np.random.default_rng(seed)
    color, metallic, roughness = (rng.random((*s, count), np.float32) for s in ((3,), (), ()))
    return Parameters(color, metallic=metallic, roughness=roughness)


@pytest.mark.parametrize("points", [1, 8])
def test_materials_that_are_lit_in_a_row_lose_what_each_does_alone(points):
    wanted, other = speckled(0, 4 * points), speckled(1, 4 * points)
    pixels = Pixels(Footprints.whole(4, points), wanted, GLANCING)
    swaps = [replace(pixels.wanted, **{f: getattr(other, f)}) for f in ("base_color", "roughness")]
    swaps.append(replace(pixels.wanted, ior=np.float32([2])))
    alone = np.array([pixels.loss_of(swap) for swap in swaps])
    assert np.array([*pixels.losses_of(swaps)]) == pytest.approx(alone, abs=1e-3)
    assert alone[:2].max(axis=1).min() > 1


def test_one_normal_for_all_points_gathers_the_same_light_as_one_for_each():
    shared = speckled(0, 50)
    each = replace(shared, normal=shared.normal.repeat(50, axis=1))
    assert GLANCING.under_sky(shared) == pytest.approx(GLANCING.under_sky(each), abs=1e-5)
