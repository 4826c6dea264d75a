"""Finds, from the coordinates that Cycles gives an image node, the UVs that do the same."""

import math
from dataclasses import dataclass

import numpy as np

from ...gltf.nodes import Y_UP_TO_Z_UP
from ...gltf.textures import Transform
from ...probe.material.tree import Node
from .layouts import uv_corners, uv_sets
from .parts import Part

# For faces towards +X, +Y, +Z, -X, -Y and -Z: U and V from (x, y, z, 1), as in Cycles' box
# projection. A flat projection is the first matrix.
_FLAT = np.array([[1, 0, 0, 0], [0, 1, 0, 0]])
_BOX = np.array(
    [
        [[0, 1, 0, 0], [0, 0, 1, 0]],
        [[-1, 0, 0, 1], [0, 0, 1, 0]],
        [[0, -1, 0, 1], [1, 0, 0, 0]],
        [[0, -1, 0, 1], [0, 0, 1, 0]],
        [[1, 0, 0, 0], [0, 0, 1, 0]],
        [[0, 1, 0, 0], [1, 0, 0, 0]],
    ]
)
_V_DOWN = np.array([[1], [-1]]), np.array([[0, 0, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Projection:
    """One image node on one part. UVs are glTF's, with V running down."""

    corners: np.ndarray
    """(T, 3, 2)"""
    measured: np.ndarray
    """(2, N): the UVs at the points of the part's survey."""
    matrices: np.ndarray
    """(N, 2, 4): from the node's Vector to the UVs, at those points."""
    is_plain: np.ndarray
    """(N,): the points where no other side of a box is blended in."""
    own: tuple[int, np.ndarray] | None = None
    """A UV set of the part, and the (2, 3) affine map from it to these UVs, if there is one."""


def projection(part: Part, lookup: Node) -> Projection | None:
    """None unless the node's coordinates are linear in a UV set or in space."""
    kind, points = lookup.settings["projection"], part.survey.points
    if kind not in ("FLAT", "BOX"):
        return None
    primitive = part.instance.primitive
    vector = _with_ones(part.survey.extra[lookup.input("Vector")].astype(np.float64))
    matrices = np.broadcast_to(_FLAT, (len(primitive.triangles), 2, 4))
    is_plain = np.ones(len(matrices), bool)
    if kind == "BOX":
        sides, is_plain = _box_sides(part)
        matrices = _BOX[sides]
    matrices = matrices * _V_DOWN[0] + _V_DOWN[1]
    at_points = matrices[points.triangles]
    measured = np.einsum("nij,jn->in", at_points, vector)
    is_plain = is_plain[points.triangles]

    for uv_set in uv_sets(part):
        if (affine := fit_affine(points.uv(uv_set), measured)) is not None:
            corners = uv_corners(part, uv_set) @ affine[:, :2].T + affine[:, 2]
            return Projection(corners, measured, at_points, is_plain, (uv_set, affine))
    if (vectors := _at_corners(part, vector[:3])) is None:
        return None
    corners = np.einsum("tij,tcj->tci", matrices[..., :3], vectors) + matrices[:, None, :, 3]
    return Projection(corners, measured, at_points, is_plain)


def _at_corners(part: Part, vector: np.ndarray) -> np.ndarray | None:
    """(T, 3, 3): a vector that the survey measured, if it is linear in space or in a UV set."""
    primitive, points = part.instance.primitive, part.survey.points
    for name in ("POSITION", *(f"TEXCOORD_{uv_set}" for uv_set in uv_sets(part))):
        corners = primitive.attribute(name).T[primitive.triangles].astype(np.float64)
        known = np.einsum("ncx,cn->xn", corners[points.triangles], points.weights)
        if (affine := fit_affine(known, vector)) is not None:
            return corners @ affine[:, :-1].T + affine[:, -1]
    return None


def _with_ones(values: np.ndarray) -> np.ndarray:
    return np.vstack([values, np.ones(values.shape[1])])


def _box_sides(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """For each triangle, the side of the box that it faces, and whether it does so squarely."""
    primitive = part.instance.primitive
    normals = primitive.area_vectors
    if primitive.has("NORMAL"):
        normals = primitive.attribute("NORMAL")[:, primitive.triangles].sum(axis=2)
    if part.measured.pose.y_up:
        normals = Y_UP_TO_Z_UP[:3, :3] @ normals
    sides = np.vstack([normals, -normals]) * np.array([[1.002], [1.001], [1]] * 2)  # settles ties
    return sides.argmax(axis=0), sides.max(axis=0) > 0.9 * np.abs(normals).sum(axis=0)


def fit_affine(source: np.ndarray, target: np.ndarray) -> np.ndarray | None:
    """The (rows, columns + 1) map from one set of (rows, N) points to another, if there is one.

    A few points may have been measured on a face that lies in the same place as their own.
    """
    centre = source.mean(axis=1, keepdims=True, dtype=np.float64)
    known, kept = _with_ones(source - centre), np.ones(source.shape[1], bool)
    for _ in range(2):
        affine = np.linalg.lstsq(known.T[kept], target.T[kept], rcond=1e-7)[0].T
        errors = np.abs(affine @ known - target).max(axis=0)
        kept = errors <= np.quantile(errors, 0.95)
    if errors[kept].max() > 2e-3 * target.std(axis=1).max() + 1e-6 * np.abs(target).max():
        return None
    affine[:, -1:] -= affine[:, :-1] @ centre
    return affine


def as_transform(affine: np.ndarray) -> Transform | None:
    """As KHR_texture_transform, which cannot shear."""
    (a, b, x), (c, d, y) = affine.round(4)
    rotation = 0.0 if b == c == 0 else math.atan2(-c, a)
    cos, sin = math.cos(rotation), math.sin(rotation)
    scale = float(a * cos - c * sin), float(b * sin + d * cos)
    transform = Transform((float(x) + 0.0, float(y) + 0.0), rotation, scale)
    return transform if np.allclose(transform.linear, affine[:, :2], atol=1e-3) else None
