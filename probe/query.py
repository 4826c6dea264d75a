"""What the probe is asked, and what it answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..brdf.algebra import Scalar, Vector, dot, leaning, pick
from ..gltf.surface import Points
from .material.closure import Closure
from .material.shader import ShaderGraph
from .material.tree import Input, Node
from .scene.owners import Owner

MEAN_VIEW_COSINE = 2 / 3  # over a surface seen from every side


@dataclass(frozen=True, eq=False)
class Query:
    """Points on one exported surface."""

    points: Points
    owner: Owner
    shaders: tuple[ShaderGraph, ...]
    """The materials that may be there."""
    varied_views: bool = True
    """Each point is seen from another side. Otherwise all are seen at one middling angle."""
    eye: Vector | None = None
    """The direction from which to see the points, where they face it."""
    wears: bool = False
    """The object has another material now, and is dressed in this one to be measured."""
    any_face: bool = False
    """Another face that lies in the same place and has the same material will do as well."""
    extra: tuple[Input, ...] = ()
    """Further inputs of these materials' nodes whose values are wanted."""
    shifts: Mapping[Node, np.ndarray] = field(default_factory=dict)
    """For some image nodes, a matrix that turns `eye` into a shift of their coordinates. So one
    point, seen from many sides, shows what the material makes of every texel of those images. No
    other query of the same material can be read with such a one."""
    run: int = 1
    """So many points in a row are seen from the same side, as those of one pixel are."""
    is_located: bool = True
    """These faces are known to be the owner's, and to have one of the materials."""
    with_normals: bool = True
    """Otherwise all shading normals read as the surface's own. A bump is slow to work out."""

    @property
    def is_known(self) -> bool:
        """Whether a render could tell nothing new."""
        is_constant = len(self.shaders) == 1 and not self.shaders[0].taps
        return self.is_located and is_constant and not self.extra

    @cached_property
    def bounds(self) -> np.ndarray:
        return self.points.instance.bounds()

    @cached_property
    def size(self) -> float:
        return float(np.linalg.norm(self.bounds[1] - self.bounds[0]))

    @property
    def gap(self) -> float:
        return self.points.instance.gap

    @property
    def offset(self) -> float:
        """How far from a point its ray starts: outside all that may have moved the surface."""
        instance = self.points.instance
        # Rounded floats lose more, the farther they lie from their mesh's origin.
        farthest = float(np.abs(self.bounds - instance.matrix[:3, 3]).max())
        rounding = min(2 * instance.grid, 1e-3 * max(self.size, farthest))
        return max(16 * self.ulp, 1e-5 * self.size, 1.5 * self.gap, rounding)

    @cached_property
    def ulp(self) -> float:
        """The precision with which Cycles holds these positions."""
        return float(np.spacing(np.float32(np.abs(self.bounds).max())))

    @cached_property
    def views(self) -> Vector:
        if self.shifts:
            return self.eye
        face = self.points.face_normal
        if not any(shader.depends_on_view for shader in self.shaders):
            return face
        normal = np.where(dot(self.points.normal, face) > 0, self.points.normal, face)
        step = np.arange(len(self.points)) // self.run * self.varied_views
        sine2 = 0.93 * (step * 0.7548777 % 1) if self.varied_views else 1 - MEAN_VIEW_COSINE**2
        views = leaning(normal, np.sqrt(sine2), step)
        views = np.where(dot(views, face) > 0.2, views, face) * self.sides
        return views if self.eye is None else np.where(dot(self.eye, face) > 0.02, self.eye, views)

    @cached_property
    def sides(self) -> Scalar:
        """-1 where a point is seen from behind, and 1 elsewhere."""
        if self.varied_views and any(shader.is_two_faced for shader in self.shaders):
            return (1 - 2 * (np.arange(len(self.points)) // self.run % 2)).astype(np.float32)
        return 1

    @property
    def bump_pixel(self) -> float | None:
        """A pixel's width for Bump nodes, rounded so that like objects can share a render."""
        if not any(shader.has_bump for shader in self.shaders):
            return None
        return 4.0 ** round(math.log(max(self.size / 2048, 2000 * self.ulp), 4))


@dataclass(frozen=True)
class Sample:
    """One material's inputs at those points of a query where it was found."""

    shader: ShaderGraph
    indices: np.ndarray
    points: Points
    tapped: Sequence[np.ndarray] = ()
    extra: Mapping[Input, np.ndarray] = field(default_factory=dict)
    """The values of those of `Query.extra` that are this material's, at every point."""
    uv: np.ndarray | None = None
    """(2, N): Blender's own UV map for rendering, with V running down as in glTF."""
    keyed: Mapping[Input, np.ndarray] = field(default_factory=dict)
    """The material's animated constants, if it was read at a frame other than the artist's."""

    def closures(self, *, volume: bool = False) -> list[Closure]:
        return self.shader.closures(self.tapped, self.points.normal, self.keyed, volume=volume)

    def take(self, chosen: np.ndarray | slice) -> "Sample":
        tapped = [pick(values, chosen) for values in self.tapped]
        extra = {socket: pick(values, chosen) for socket, values in self.extra.items()}
        uv = None if self.uv is None else pick(self.uv, chosen)
        indices, points = self.indices[chosen], self.points.take(chosen)
        return Sample(self.shader, indices, points, tapped, extra, uv, self.keyed)


@dataclass
class Reading:
    samples: list[Sample] = field(default_factory=list)
    covered: int = 0
    """How many points lie under another face of the same object, where nobody can see them."""

    @property
    def found(self) -> int:
        return sum(len(sample.indices) for sample in self.samples)
