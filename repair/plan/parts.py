"""The surfaces of one material, with the copies that can share a surface's UVs and texels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...engines.loader import specified
from ...gltf.encoding import FLAT, texel_values
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from ...probe.material.tree import Input
from ...probe.query import Query, Sample
from ...probe.scene.pose import Pose
from ...verify.measure.scene import Measured
from ..tasks import Task
from ..textures.packing import channel_count
from .inputs import feeding, lookups
from .requirements import Requirements

_SURVEY_POINTS, _LEAST_POINTS = 1 << 15, 64
"""On all of a material's surfaces together, and on each."""
_MOST_POINTS = 2048
_ROUNDS = 8
"""How many looks are sought among the copies of a mesh, before each is taken to have its own."""
_UNIFORM = 2e-3
_ALIKE = 0.015

Values = Mapping[str, np.ndarray]
"""(channels, N) texel values by field, or (channels,) where they are one for a whole surface."""


@dataclass(frozen=True, eq=False)
class Copy:
    """One node's use of a part."""

    node: int
    objects: tuple[str, ...]
    means: Values
    gains: Values
    """Its values over those of the part's textures, from 0 to 1."""
    surface: Instance
    """The one that was measured for it."""


@dataclass(frozen=True, eq=False)
class Part:
    """A primitive that wears the material, as one of its copies shows it."""

    measured: Measured
    survey: Sample
    """The material at scattered points, with the coordinates of its images."""
    copies: tuple[Copy, ...]
    """The one that is measured comes first."""
    varying: frozenset[str]

    @property
    def instance(self) -> Instance:
        return self.measured.sample.points.instance

    @property
    def stock(self) -> Material:
        """As the exporter wrote it."""
        return specified(self.measured.surface.material)

    def query(self, points: Points, **more: Any) -> tuple[Query, Pose]:
        return query_of(self.measured, points, any_face=True, **more)

    def values(
        self,
        required: Requirements,
        sample: Sample,
        fields: Iterable[str],
        points: Points,
        uv_set: int,
    ) -> np.ndarray:
        """(channels, N), as its brightest copy has them. `points` are the sample's, with the UVs
        whose tangent space directions are to be in."""
        p, rows = required.best(sample, self.stock), []
        for field in fields:
            value = texel_values(p, field, points, uv_set) / self.dimming(field, sample.points)
            rows.append(np.broadcast_to(value, (len(value), len(sample.indices))))
        return np.concatenate(rows)

    def dimming(self, field: str, points: Points) -> np.ndarray:
        """What a field's texture is multiplied by on the copy that is measured."""
        gain = self.copies[0].gains[field][:, None].clip(1e-6).astype(np.float32)
        is_tinted = field == "base_color" and self.keeps_colors
        return gain * points.color[:3].clip(1e-3) if is_tinted else gain

    @property
    def keeps_colors(self) -> bool:
        """Whether its vertex colours must stay, for the sake of its other variants."""
        return bool(self.instance.primitive.variants)


def query_of(
    measured: Measured, points: Points, extra: Sequence[Input] = (), **more: Any
) -> tuple[Query, Pose]:
    """What depends on the view is seen from one middling angle."""
    surface, shaders = measured.surface, (measured.sample.shader,)
    extra = (*measured.query.extra, *extra)
    query = Query(
        points, surface.owner, shaders, False, wears=surface.is_variant, extra=extra, **more
    )
    return query, measured.pose


def find_parts(measured: Sequence[Measured], required: Requirements) -> Task[list[Part]]:
    """Surveys all copies of a primitive at the same points, to see which look alike."""
    shader = measured[0].sample.shader
    extra = tuple(node.input("Vector") for node in lookups(feeding(shader, required.fields)))
    count = int(np.clip(_SURVEY_POINTS // len(measured), _LEAST_POINTS, _MOST_POINTS))
    groups: dict[Any, dict[int, Measured]] = defaultdict(dict)
    for one in measured:  # the GPU instances of one node cannot differ
        instance = one.sample.points.instance
        groups[instance.primitive, one.surface.material].setdefault(instance.node, one)

    request = []
    for group in groups.values():
        instances = [one.sample.points.instance for one in group.values()]
        where = scatter(instances[0], count)
        for one, instance in zip(group.values(), instances, strict=True):
            points = Points(instance, where.triangles, where.weights)
            request.append(query_of(one, points, extra=extra))
    answers = iter((yield request))

    parts = []
    for group in groups.values():
        found = [(one, samples) for one, samples in zip(group.values(), answers, strict=False)]
        parts += _alike([_Surveyed(one, s[0], required, count) for one, s in found if s])
    return parts


class _Surveyed:
    def __init__(
        self, measured: Measured, sample: Sample, required: Requirements, count: int
    ) -> None:
        self.measured, self.sample = measured, sample
        stock = specified(measured.surface.material)
        p, normal_map = required.best(sample, stock), stock.textures.get("normal")
        uv_set = normal_map.tex_coord if normal_map else 0
        values = {f: texel_values(p, f, sample.points, uv_set) for f in sorted(required.fields)}
        self.means = {field: value.mean(axis=1) for field, value in values.items()}
        varying = (field for field, value in values.items() if _varies(field, value))
        self.varying = {field: np.full((len(values[field]), count), np.nan) for field in varying}
        for field, spread in self.varying.items():
            spread[:, sample.indices] = values[field]

    @property
    def strength(self) -> float:
        """Of its faintest channel. Dividing by the strongest copy loses the least."""
        return float(min((self.means[field].min() for field in self.varying), default=0))

    def gains_over(self, other: "_Surveyed") -> Values | None:
        """The factors that make the other's values into these, if any do."""
        gains = {field: np.ones(channel_count(field)) for field in self.means}
        for field in self.varying.keys() | other.varying.keys():
            mine, theirs = (s.varying.get(field, s.means[field][:, None]) for s in (self, other))
            if field not in DIRECTIONS:
                square = np.nanmean(theirs * theirs + 0 * mine, axis=1)
                gains[field] = np.nanmean(mine * theirs, axis=1) / square.clip(1e-12)
                gains[field][square == 0] = 1
            gap = np.abs(np.sqrt(mine) - np.sqrt(theirs * gains[field][:, None]))
            if (gap > _ALIKE).any(axis=0).mean() > 0.005 or np.isnan(gains[field]).any():
                return None
        return gains


def _varies(field: str, values: np.ndarray) -> bool:
    """Whether it needs a texture. A normal has no factor that could tilt it."""
    if PROPERTIES[field].is_normal:
        return bool(np.abs(values - FLAT).max() > _UNIFORM)
    return bool(np.ptp(values, axis=1).max() > _UNIFORM * max(values.max(), 0.1))


def _alike(waiting: list[_Surveyed]) -> list[Part]:
    waiting, parts = sorted(waiting, key=lambda s: -s.strength), list[Part]()
    while waiting:
        compared = waiting if len(parts) < _ROUNDS else waiting[:1]
        alike = {s: gains for s in compared if (gains := s.gains_over(waiting[0])) is not None}
        waiting = [s for s in waiting if s not in alike] if len(alike) > 1 else waiting[1:]
        parts.append(_part(alike))
    return parts


def _part(alike: Mapping[_Surveyed, Values]) -> Part:
    first = next(iter(alike))
    peaks = {f: np.max([gains[f] for gains in alike.values()], axis=0) for f in first.means}
    copies = []
    for surveyed, gains in alike.items():
        gains = {field: gains[field] / peaks[field].clip(1e-9) for field in peaks}
        surface = surveyed.measured.surface
        for twin in (surface, *surface.twins):
            objects = tuple(sorted(twin.owner.holders))
            copies.append(
                Copy(twin.instance.node, objects, surveyed.means, gains, surface.instance)
            )
    varying = (field for field in first.varying if PROPERTIES[field].texture)
    return Part(first.measured, first.sample, tuple(copies), frozenset(varying))
