"""The geometry behind a repair's plan, on plain arrays."""

import numpy as np
import pytest

from gltf_brdf.gltf.primitive import Primitive
from gltf_brdf.gltf.scene import Instance
from gltf_brdf.gltf.surface import Points
from gltf_brdf.imaging import uv
from gltf_brdf.imaging.unwrap import unwrap
from gltf_brdf.repair.plan.division import DividedMesh
from gltf_brdf.repair.plan.projection import as_transform, fit_affine


def sheet(shape, columns, rows):
    """The vertices and triangles of a surface given as a function of (u, v) in the unit square."""
    v, u = np.mgrid[: rows + 1, : columns + 1].reshape(2, -1) / [[rows], [columns]]
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    triangles = first + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return np.column_stack(shape(u, v)), triangles.reshape(-1, 3)


def torus(u, v):
    ring = 1 + 0.3 * np.cos(2 * np.pi * v)
    return ring * np.cos(2 * np.pi * u), ring * np.sin(2 * np.pi * u), 0.3 * np.sin(2 * np.pi * v)


def ramp(u, v):
    """It winds round twice, so that it lies over itself."""
    return (1 + v) * np.cos(4 * np.pi * u), (1 + v) * np.sin(4 * np.pi * u), 0.3 * u


def plank(u, v):
    return 8 * u, v, 0 * u


def areas(corners):
    edges = corners[:, 1:] - corners[:, :1]
    return np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) / 2


def cover(uvs, points):
    """How many triangles each of the (N, 2) points lies in."""
    edges = np.roll(uvs, -1, axis=1) - uvs
    offsets = points[:, None, None] - uvs
    sides = edges[..., 0] * offsets[..., 1] - edges[..., 1] * offsets[..., 0]
    return ((sides > 0).all(axis=2) | (sides < 0).all(axis=2)).sum(axis=1)


@pytest.mark.parametrize("shape", [torus, ramp, plank])
def test_an_atlas_has_no_overlap_and_even_density(shape):
    vertices, triangles = sheet(shape, 32, 8)
    corners = vertices[triangles]
    atlas = unwrap(corners, aspects=(1, 2, 4))
    layers = cover(atlas.uvs, np.random.default_rng(0).random((2000, 2)))
    density = uv.uv_areas(atlas.uvs) / areas(corners)
    assert np.abs(atlas.uvs - 0.5).max() <= 0.5
    assert layers.max() == 1
    assert layers.mean() > 0.25
    assert density.min() > 0.5 * density.max()


def test_a_long_thing_gets_a_long_image():
    vertices, triangles = sheet(plank, 4, 1)
    assert unwrap(vertices[triangles], aspects=(1, 2, 4)).aspect == 4


def test_stacked_uvs_are_seen_to_overlap():
    half = np.array([[[0, 0], [1, 0], [1, 1]]], float)
    usage = uv.usage(np.concatenate([half, half]), np.ones(2))
    assert usage.overlapped == pytest.approx(0.5, abs=0.01)


@pytest.fixture
def bent():
    vertices, triangles = sheet(lambda u, v: (5 * u**2, v, u * v), 3, 2)
    primitive = Primitive({"POSITION": vertices.T.astype(np.float32)})
    primitive.triangles = triangles
    return Instance(("Bent",), 0, np.eye(4), primitive), vertices[triangles]


def test_division_shortens_edges_and_opens_no_crack(bent):
    instance, before = bent
    mesh = DividedMesh(instance)
    assert mesh.refine(0.3, most=10_000)
    after = mesh.weights @ before[mesh.parents]
    assert np.linalg.norm(np.roll(after, 1, axis=1) - after, axis=2).max() < 0.3001
    assert areas(after).sum() == pytest.approx(areas(before).sum())
    ends = np.stack([mesh.vertices, np.roll(mesh.vertices, 1, axis=1)], axis=2).reshape(-1, 2)
    edges = np.unique(np.sort(ends), axis=0)
    assert mesh.vertex_count - len(edges) + len(after) == 1  # Euler's formula, for a disc


def test_a_point_is_found_again_in_the_divided_mesh(bent):
    instance, before = bent
    mesh, rng = DividedMesh(instance), np.random.default_rng(0)
    mesh.refine(0.3, most=10_000)
    positions = np.empty((mesh.vertex_count, 3))
    positions[mesh.vertices] = mesh.weights @ before[mesh.parents]
    triangles, weights = rng.integers(len(before), size=500), rng.dirichlet((1, 1, 1), 500).T
    vertices, found = mesh.locate(Points(instance, triangles, weights))
    assert found.min() >= 0
    assert np.einsum("cn,cnx->nx", found, positions[vertices]) == pytest.approx(
        np.einsum("cn,ncx->nx", weights, before[triangles]), abs=1e-6
    )


def test_division_stops_at_its_limit(bent):
    mesh = DividedMesh(bent[0])
    assert not mesh.refine(0.01, most=200)
    assert len(mesh.vertices) <= 200


def test_a_linear_lookup_is_found_despite_stray_points_and_a_bent_one_is_not():
    points = np.random.default_rng(0).random((2, 400))
    moved = np.array([[0, 3], [-2, 0]]) @ points + [[0.5], [0.25]]
    moved[:, 0] += 0.2
    affine = fit_affine(points, moved)
    assert affine == pytest.approx(np.array([[0, 3, 0.5], [-2, 0, 0.25]]), abs=1e-6)
    assert as_transform(affine).scale == pytest.approx((2, 3))
    assert fit_affine(points, points**2) is None


def test_a_shear_is_no_texture_transform():
    assert as_transform(np.array([[1, 0.5, 0], [0, 1, 0]])) is None
