"""Where on its maps each triangle of an object lies: by its own UVs if they are sound."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import BrdfError
from ...gltf.scene import Instance
from ...imaging import raster
from ...imaging.unwrap import unwrap

_TOLERATED = 0.005
"""The share of a surface that may go without texels of its own before its UVs are given up."""

_MAX_LAYERS = 64
"""UVs that cover the image more often than this are not baked even on request."""


@dataclass(frozen=True)
class Layout:
    corners: np.ndarray
    """(T, 3, 2) in texels. A triangle that wraps round the image is there more than once."""
    triangles: np.ndarray
    """(T,): which triangle each is, counting on from one instance to the next."""
    positions: np.ndarray | None = None
    """(T, 3, 3) in the world, for a fresh layout, which needs a mesh to be of any use."""


def lay_out(
    name: str, instances: Sequence[Instance], uv_set: int | None, size: int, policy: str
) -> Layout:
    """`policy` is "own", "fresh", or "auto", which takes a fresh layout for unsound UVs."""
    areas = np.concatenate([instance.areas() for instance in instances])
    solid = np.flatnonzero(areas)
    if policy != "fresh":
        own, share, problem = _own(instances, f"TEXCOORD_{uv_set}", areas, size)
        if own and (share <= _TOLERATED or policy == "own"):
            if share > 1e-4:
                warnings.warn(f'"{name}" {problem}, where its maps are wrong', stacklevel=2)
            return own
        if policy == "own":
            raise BrdfError(f'"{name}" {problem}: unwrap it, or ask for a fresh layout')
        message = f'"{name}" {problem}, so its maps use the fresh layout in its _layout.glb'
        warnings.warn(message, stacklevel=2)
    positions = np.concatenate([_positions(instance) for instance in instances])[solid]
    return Layout(unwrap(positions, least_gutter=3 / size).uvs * size, solid, positions)


def _own(
    instances: Sequence[Instance], attribute: str, areas: np.ndarray, size: int
) -> tuple[Layout | None, float, str]:
    """The layout if it can be baked at all, the share of surface that it fails, and why."""
    primitives = [instance.primitive for instance in instances]
    if not all(primitive.has(attribute) for primitive in primitives):
        return None, 1, "has no UV map"
    uvs = np.concatenate([p.attribute(attribute).T[p.triangles] for p in primitives], dtype=float)
    (du1, du2), (dv1, dv2) = (uvs[:, 1:] - uvs[:, :1]).T
    uv_areas = np.abs(du1 * dv2 - du2 * dv1) / 2
    mapped = np.flatnonzero((uv_areas > 0) & (areas > 0))
    if not len(mapped):
        return None, 1, "has UVs that cover no area"

    uvs = uvs[mapped]
    uvs -= np.floor(uvs.min(axis=1, keepdims=True))
    reach = uvs.max(axis=1)
    if reach.max() > 2 or uv_areas.sum() > _MAX_LAYERS:
        return None, 1, "has UVs that repeat the image"
    tiles = [(tile, (reach > tile).all(axis=1)) for tile in ((0, 0), (0, 1), (1, 0), (1, 1))]
    uvs = np.concatenate([uvs[there] - tile for tile, there in tiles])
    triangles = np.concatenate([mapped[there] for _, there in tiles])

    check = min(max(size, 512), 2048)
    lost = np.bincount(triangles, raster.hidden_texels(uvs * check, check), len(areas))[mapped]
    hidden = np.sum(lost / check**2 / uv_areas[mapped] * areas[mapped]) / areas.sum()
    collapsed = areas[uv_areas == 0].sum() / areas.sum()
    fault = "overlap" if hidden > collapsed else "cover no area"
    share = min(hidden + collapsed, 1.0)
    problem = f"has UVs that {fault} on {100 * share:.3g} % of its surface"
    return Layout(uvs * size, triangles), share, problem


def _positions(instance: Instance) -> np.ndarray:
    primitive, matrix = instance.primitive, instance.matrix
    world = primitive.attribute("POSITION").T @ matrix[:3, :3].T + matrix[:3, 3]
    return world[primitive.triangles]
