"""Where on its maps each triangle of an object lies: by its own UVs if they are sound."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from ...errors import BrdfError
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from ...imaging import uv
from ...imaging.unwrap import unwrap
from .objects import BakedObject, world_corners

_GUTTER = 3
"""Texels between two charts of a fresh layout, so that filtering does not mix them."""


@dataclass(frozen=True)
class UvLayout:
    uvs: np.ndarray
    """(N, 3, 2) about the unit square. A triangle that wraps round is there more than once."""
    triangles: np.ndarray
    """(N,): which triangle each is, counting on from one part to the next."""
    meshes: list[Instance]
    """For each part, the same triangles with these UVs in the set `uv_set`."""
    uv_set: int
    is_fresh: bool = False


def lay_out(obj: BakedObject, size: int, policy: str, fresh_file: str | None) -> UvLayout:
    """`policy` is "own", "fresh", or "auto", which takes a fresh layout for unsound UVs.

    `fresh_file` names the file that the user would need to know of then.
    """
    meshes = [part.instance for part in obj.parts]
    areas = np.concatenate([mesh.areas() for mesh in meshes])
    if policy != "fresh":
        usage, share, problem = _usage(meshes, f"TEXCOORD_{obj.uv_set}", areas, size)
        if usage and (share <= uv.TOLERATED or policy == "own"):
            if share > uv.TOLERATED:
                warnings.warn(f'"{obj.name}" {problem}, where its maps are wrong', stacklevel=2)
            return UvLayout(usage.uvs, usage.triangles, meshes, obj.uv_set)
        if policy == "own":
            raise BrdfError(f'"{obj.name}" {problem}: unwrap it, or ask for a fresh layout')
        if fresh_file:
            message = f'"{obj.name}" {problem}, so its maps use the fresh layout in {fresh_file}'
            warnings.warn(message, stacklevel=2)

    solid, uvs = np.flatnonzero(areas), np.zeros((len(areas), 3, 2), np.float32)
    corners = np.concatenate([world_corners(mesh) for mesh in meshes])
    uvs[solid] = unwrap(corners[solid], least_gutter=_GUTTER / size).uvs
    ends = np.cumsum([len(mesh.primitive.triangles) for mesh in meshes])
    meshes = list(map(_with_uvs, meshes, np.split(uvs, ends[:-1])))
    return UvLayout(uvs[solid], solid, meshes, 0, is_fresh=True)


def _usage(
    meshes: list[Instance], attribute: str, areas: np.ndarray, size: int
) -> tuple[uv.Usage | None, float, str]:
    """The UVs if they can be baked at all, the share of surface that they fail, and why."""
    primitives = [mesh.primitive for mesh in meshes]
    if not all(primitive.has(attribute) for primitive in primitives):
        return None, 1, "has no UV map"
    uvs = np.concatenate([p.attribute(attribute).T[p.triangles] for p in primitives], dtype=float)
    usage = uv.usage(uvs, areas, min(max(size, 512), 2048))
    if usage is None:
        fault = "repeat the image" if uv.uv_areas(uvs).any() else "cover no area"
        return None, 1, f"has UVs that {fault}"
    fault = "overlap" if usage.overlapped > usage.collapsed else "cover no area"
    share = min(usage.overlapped + usage.collapsed, 1.0)
    return usage, share, f"has UVs that {fault} on {100 * share:.3g} % of its surface"


def _with_uvs(mesh: Instance, uvs: np.ndarray) -> Instance:
    source = mesh.primitive
    corners = source.triangles.ravel()
    kept = {n: source.attribute(n)[:, corners] for n in ("POSITION", "NORMAL") if source.has(n)}
    return replace(mesh, primitive=Primitive(kept | {"TEXCOORD_0": uvs.reshape(-1, 2).T.copy()}))
