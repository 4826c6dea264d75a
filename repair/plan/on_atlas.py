"""Maps with a texel for every place: baked as a draft, and then as finely as is worth it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...imaging.uv import uv_areas
from ...probe.material.traits import depends_on_view
from ...probe.query import Sample
from ..tasks import Task
from ..textures import prefilter
from ..textures.baker import BakedImage, Chart, bake
from ..textures.packing import channel_count
from .atlas import AtlasLayout, find_atlas
from .growth import Prospects, doublings
from .inputs import feeding, lookups
from .maps import Map
from .parts import Values
from .problem import LARGEST, Fields, Problem, by_field

_DRAFT = 256


@dataclass(eq=False)
class Group:
    """Packs that grow together, and the best maps that they have so far."""

    packs: Sequence[Fields]
    maps: list[Map] = field(default_factory=list)
    loss: float = math.inf

    @property
    def fields(self) -> Fields:
        return sum(self.packs, ())


def maps_on_atlas(
    problem: Problem, groups: Sequence[Group], settled: Sequence[Map]
) -> Task[list[Map]]:
    """A group that comes with maps keeps them unless the atlas does better."""
    options, forecast, groups = problem.options, problem.forecast, _with_metal_joined(groups)
    fields = sum((group.fields for group in groups), ())
    atlas = yield from find_atlas(
        problem.parts, fields, problem.required, problem.permissions, options.size
    )
    most = problem.most_width(fields)
    width = options.size or min(
        max(_least_width(problem, atlas, fields), _DRAFT), max(most, atlas.least_width)
    )
    width = min(width, options.max_size or width)
    bakes, incumbents = _Bakes(problem, atlas), {group: group.loss for group in groups}
    widths = dict.fromkeys(groups, width)
    while widths:
        width = min(widths.values())
        due = [group for group in groups if widths.get(group) == width]
        maps = yield from bakes.at(width, [pack for group in due for pack in group.packs])
        baked = {group: [maps[pack] for pack in group.packs] for group in due}
        for group, own in baked.items():
            del widths[group]
            if (loss := forecast.loss(own)) < 0.9 * incumbents[group]:
                group.maps, group.loss = own, loss
        if options.size:
            break
        found = [*settled, *(some for group in groups for some in group.maps)]
        crowding = forecast.loss(found) / max(*(group.loss for group in groups), 1e-6)
        for group, own in baked.items():
            is_angled = any(map(depends_on_view, feeding(problem.shader, group.fields)))
            # An edge takes two texels to a pixel.
            texels = 2 if group.loss > problem.objective.limit else 1
            sharp = min(texels * _pixel_width(problem, atlas), LARGEST / 2)
            prospects = Prospects(
                most=math.log2(problem.most_width(group.fields) / width),
                unresolved=0 if is_angled else round(math.log2(sharp / width)),
                crowding=float(np.clip(crowding, 1, math.sqrt(len(found)))),
                incumbent=incumbents[group],
            )
            if steps := doublings(problem, own, prospects):
                widths[group] = width << steps
    return [some for group in groups for some in group.maps]


def _pixel_width(problem: Problem, atlas: AtlasLayout) -> float:
    """The width at which a texel is as small as the check's pixel, on every surface."""
    widths = (
        math.sqrt(part.instance.area * atlas.aspect / max(uv_areas(corners).sum(), 1e-9))
        / part.measured.scale.detail
        for part, corners in atlas.corners.items()
    )
    return max(widths)


def _least_width(problem: Problem, atlas: AtlasLayout, fields: Fields) -> int:
    """An image that is baked along keeps its texels, for whoever comes closer than the check."""
    images = (node.image for node in lookups(feeding(problem.shader, fields)) if node.image)
    widths = (min(2 ** int(math.log2(min(image.size))), LARGEST) for image in images)
    return max(problem.least_width, atlas.least_width, *widths)


def _with_metal_joined(groups: Sequence[Group]) -> list[Group]:
    """Colour and metallic err together at an edge, so neither can be judged alone."""
    joined = [g for g in groups if not g.maps and set(g.fields) & set(prefilter.METAL_FIELDS)]
    if len(joined) < 2:
        return list(groups)
    both = Group([pack for group in joined for pack in group.packs])
    return [both, *(group for group in groups if group not in joined)]


class _Bakes:
    """Of one atlas, each larger than the last."""

    def __init__(self, problem: Problem, atlas: AtlasLayout) -> None:
        self._problem, self._atlas = problem, atlas
        self._last: tuple[BakedImage, list[str]] | None = None

    def at(self, width: int, packs: Sequence[Fields]) -> Task[dict[Fields, Map]]:
        problem, atlas, fields = self._problem, self._atlas, sum(packs, ())
        charts = atlas.charts(fields, problem.required)
        size = width, max(width // atlas.aspect, 1)
        channels = [name for name in fields for _ in range(channel_count(name))]
        count, has_metal = len(channels), set(prefilter.METAL_FIELDS) <= set(fields)
        if has_metal:
            charts = [_with_weights(chart, fields) for chart in charts]
            channels += ["weight"] * prefilter.METAL_CHANNELS
        last, known = self._last or (None, [])
        draft = (
            last.only(np.isin(known, channels)) if last and set(channels) <= set(known) else None
        )
        samples = problem.edge_samples(fields)
        canvas = yield from bake(charts, len(channels), size, edge_samples=samples, draft=draft)
        self._last = canvas, channels

        raw = by_field(canvas.image[:count], fields)
        planes, maps = dict(raw), {}
        edges = prefilter.metal_edges(planes, canvas.image[count:]) if has_metal else {}
        if not problem.options.size:  # at a chosen size, each texel is the value at its place
            planes = {f: np.stack(list(map(prefilter.sharpened, p))) for f, p in planes.items()}
        planes |= edges
        for pack in packs:
            maps[pack] = self._map({name: planes[name] for name in pack})
            is_relief = problem.required.relief and pack == ("normal",)
            if is_relief and not problem.forecast.beats_no_normals(maps[pack]):
                maps[pack] = self._map({"normal": prefilter.calmed(raw["normal"])})
        return maps

    def _map(self, planes: Values) -> Map:
        problem, atlas, pack = self._problem, self._atlas, tuple(planes)
        side = _least_width(problem, atlas, pack)
        least = None if problem.options.size else (side, side // atlas.aspect)
        texture, factors = problem.texture(planes, least)
        return Map(pack, dict.fromkeys(problem.parts, factors), atlas.layout, texture)


def _with_weights(chart: Chart, fields: Fields) -> Chart:
    def values(sample: Sample) -> np.ndarray:
        own = chart.values(sample)
        return np.concatenate([own, prefilter.metal_weights(by_field(own, fields))])

    return replace(chart, values=values)
