"""Whether a mesh's own UVs will do for a bake."""

from dataclasses import dataclass

import numpy as np

from . import raster

TOLERATED = 0.001
"""The share of a surface that may go without texels of its own."""

_MAX_LAYERS = 64
"""UVs that cover the image more often than this are taken to repeat it."""


def uv_areas(uvs: np.ndarray) -> np.ndarray:
    """Of (T, 3, 2) triangles."""
    (du1, du2), (dv1, dv2) = (uvs[:, 1:] - uvs[:, :1]).T
    return np.abs(du1 * dv2 - du2 * dv1) / 2


@dataclass(frozen=True)
class Usage:
    """How a surface lies on a repeating image."""

    uvs: np.ndarray
    """(N, 3, 2) about the unit square. A triangle that wraps round is there more than once."""
    triangles: np.ndarray
    """(N,): which triangle each is."""
    collapsed: float
    """The share of the surface whose UVs cover no area."""
    overlapped: float
    """The share of the surface that lies under some other part of it."""
    efficiency: float
    """The share of the image that the surface would fill, all at the density of its coarsest."""


def usage(uvs: np.ndarray, areas: np.ndarray, size: int = 512) -> Usage | None:
    """For (T, 3, 2) UVs of triangles with these areas, as seen in an image of `size` texels.

    None if they cover no area, or repeat the image.
    """
    covered = uv_areas(uvs)
    mapped = np.flatnonzero((covered > 0) & (areas > 0))
    if not len(mapped) or covered.sum() > _MAX_LAYERS:
        return None
    moved = uvs[mapped] - np.floor(uvs[mapped].min(axis=1, keepdims=True) + 1e-4)
    reach = moved.max(axis=1) - 1e-4
    if reach.max() > 2:
        return None
    reach = reach.clip(0)
    tiles = [(tile, (reach >= tile).all(axis=1)) for tile in ((0, 1), (1, 0), (1, 1))]
    wrapped = np.concatenate([moved, *(moved[there] - tile for tile, there in tiles)])
    triangles = np.concatenate([mapped, *(mapped[there] for _, there in tiles)])

    shares = areas[mapped] / areas.sum()
    lost = np.bincount(triangles, raster.hidden_texels(wrapped * size, size), len(areas))[mapped]
    overlapped = np.minimum(lost / size**2 / covered[mapped], 1) @ shares
    densities = covered[mapped] / shares
    order = np.argsort(densities)
    coarsest = order[np.searchsorted(np.cumsum(shares[order]), 0.005 * shares.sum())]
    collapsed = max(1 - shares.sum(), 0)
    return Usage(wrapped, triangles, collapsed, float(overlapped), float(densities[coarsest]))
