"""How thick a body is, by rays that enter its surface and find the way out."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ..brdf.algebra import Vector, cross, dot, leaning
from .primitive import Primitive
from .scene import Instance
from .surface import scatter

_RAYS = 48
_TRIANGLES_AT_ONCE = 8192
_CLOSED = 0.6
"""The share of rays that must come out. A lid or a label of another material lets some escape."""

_SLANT, _SHEET = math.radians(80), 2.5
"""A ray this slanted goes 5.8 times as far through a sheet as a straight one, and less far through
a lump. The line between them lies at a sheet about six times as wide as it is thick."""


@dataclass(frozen=True)
class Thickness:
    typical: float
    """The median way through the body, in the world."""
    thinnest: float
    """A tenth of the surface has less than this behind it."""
    scale: float
    """How much longer those ways are in the world than in the mesh's own space."""
    is_solid: bool
    """It is closed, and no sheet or thin shell, so it bends light as a lens does."""

    @property
    def in_mesh(self) -> float:
        """glTF's thickness."""
        return self.typical / self.scale


_known: WeakKeyDictionary[Primitive, dict[bytes, Thickness]] = WeakKeyDictionary()


def thickness_of(instance: Instance) -> Thickness:
    """Copies of one shape share the rays, whatever their size."""
    linear = instance.matrix[:3, :3]
    gram = linear.T @ linear
    size = math.sqrt(gram.trace() / 3) or 1.0
    shape = (np.round(gram / size**2, 5) + 0.0).tobytes()  # the sum turns -0 into 0
    known = _known.setdefault(instance.primitive, {})
    if shape not in known:
        matrix = np.eye(4)
        matrix[:3, :3] = linear / size
        known[shape] = _measure(Instance((), 0, matrix, instance.primitive))
    unit = known[shape]
    return Thickness(unit.typical * size, unit.thinnest * size, unit.scale * size, unit.is_solid)


def _measure(instance: Instance) -> Thickness:
    points = scatter(instance, _RAYS)
    if len(points):
        normal = points.face_normal.astype(np.float64)
        directions = np.hstack([-normal, leaning(-normal, math.sin(_SLANT), np.arange(_RAYS))])
        straight, aslant = exits(instance, np.tile(points.position, 2), directions).reshape(2, -1)
        if (out := np.isfinite(straight)).mean() >= _CLOSED:
            ways = straight[out]
            in_mesh = np.linalg.pinv(instance.matrix[:3, :3]) @ (normal[:, out] * ways)
            typical = float(np.median(ways))
            scale = typical / float(np.median(np.sqrt(dot(in_mesh, in_mesh))))
            is_solid = bool(np.median(aslant[out] / ways) < _SHEET)
            return Thickness(typical, float(np.quantile(ways, 0.1)), scale, is_solid)
    # An open surface has no inside. The middle side of its box stands in for one.
    sides = np.ptp(instance.primitive.bounds, axis=0)
    side = max(float(np.median(sides * np.linalg.norm(instance.matrix[:3, :3], axis=0))), 1e-9)
    return Thickness(side, side, 1.0, is_solid=False)


def exits(instance: Instance, origins: Vector, directions: Vector) -> np.ndarray:
    """How far each ray goes to the back of a triangle, or infinity.

    A ray passes through one if it passes each edge on the same side, which in Plücker coordinates
    is a product of two matrices.
    """
    centre = origins.mean(axis=1, keepdims=True)
    origins = origins - centre
    positions = instance.matrix[:3, :3] @ instance.primitive.attribute("POSITION") - centre
    rays = np.vstack([directions, cross(origins, directions)]).T * instance.handedness
    triangles, nearest = instance.primitive.triangles, np.full(len(rays), np.inf)
    for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
        a, b, c = (positions[:, corner] for corner in triangles[start:][:_TRIANGLES_AT_ONCE].T)
        sides = [rays @ np.vstack([cross(p, q), q - p]) >= 0 for p, q in ((a, b), (b, c), (c, a))]
        ray, hit = np.nonzero(sides[0] & sides[1] & sides[2])
        normal = cross(b[:, hit] - a[:, hit], c[:, hit] - a[:, hit])
        with np.errstate(divide="ignore", invalid="ignore"):  # triangles of no area
            way = dot(a[:, hit] - origins[:, ray], normal) / dot(directions[:, ray], normal)
        ahead = way > 1e-6 * np.abs(origins).max()  # not a back face that lies on the front one
        np.minimum.at(nearest, ray[ahead], way[ahead])
    return nearest
