import numpy as np
import pytest

from gltf_brdf.imaging import raster


def grid(cells, size, jitter=0.0):
    """Triangles that tile a square, wound both ways."""
    rng = np.random.default_rng(1)
    points = np.stack(np.meshgrid(*[np.linspace(0, size, cells + 1)] * 2), axis=-1)
    points[1:-1, 1:-1] += rng.uniform(-1, 1, (cells - 1, cells - 1, 2)) * jitter * size / cells
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack([a, b, c], 2), np.stack([a, d, c], 2)]).reshape(-1, 3, 2)


@pytest.mark.parametrize(
    ("cells", "jitter"), [(1, 0), (32, 0), (128, 0), (3, 0), (7, 0.2), (150, 0.2)]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_tiling_hits_every_texel_once_at_its_centre(cells, jitter, dtype):
    corners = grid(cells, 64, jitter).astype(dtype)
    pixels, triangles, weights = raster.band(corners, 64, 64)
    assert np.array_equal(np.sort(pixels), np.arange(64 * 64))
    x, y = np.einsum("ncx,cn->xn", corners[triangles], weights)
    assert np.allclose([x, y], [pixels % 64 + 0.5, pixels // 64 + 0.5], atol=1e-4)
    assert weights.min() > -1e-5


def test_overlapping_and_clipped_triangles_match_a_test_of_every_centre():
    corners = np.random.default_rng(2).uniform(-15, 45, (40, 3, 2))
    y, x = np.mgrid[:20, :30].reshape(2, -1) + 0.5
    expected = set()
    for index, triangle in enumerate(corners):
        weights = np.linalg.solve(np.vstack([triangle.T, np.ones(3)]), [x, y, np.ones_like(x)])
        expected |= {(pixel, index) for pixel in np.flatnonzero(weights.min(axis=0) > 0)}

    found = []
    for rows in (range(7), range(7, 99)):
        for hits in raster.rasterize(corners, 30, 20, rows, batch=50):
            assert len(hits.pixels) <= 50 + 30
            found += zip(hits.pixels, hits.triangles, strict=True)
    assert sorted(found) == sorted(expected)


def test_degenerate_triangles_hit_nothing():
    corners = np.array([[[1.5, 1.5]] * 3, [[0.5, 0.5], [2.5, 2.5], [4.5, 4.5]]])
    assert len(raster.band(corners, 8, 8).pixels) == 0
    assert len(raster.band(corners[:0], 8, 8).pixels) == 0


def test_an_island_between_centres_gets_its_texel():
    corners = np.array([[[2.1, 1.1], [2.3, 1.1], [2.1, 1.3]]] * 2)
    assert raster.slivers(corners, np.zeros((4, 5), bool)).pixels.tolist() == [7]
    assert raster.slivers(corners, np.ones((4, 5), bool)).pixels.tolist() == []


def test_a_margin_copies_the_nearer_island_and_stops():
    image = np.zeros((2, 9, 12))
    image[:, 4, 0], image[:, 4, 5] = 1, 2
    raster.margin(image[0] > 0, 2).apply(image)
    assert image[1, 2:7].tolist() == [[1, 1, 1, 2, 2, 2, 2, 2, 0, 0, 0, 0]] * 5
    assert not image[:, :2].any()


def test_flooding_leaves_nothing_empty():
    image = np.zeros((1, 3, 6))
    image[0, 1, 1], image[0, 1, 4] = 1, 2
    raster.flood(image, image[0] > 0)
    assert image[0].tolist() == [[1, 1, 1, 2, 2, 2]] * 3
