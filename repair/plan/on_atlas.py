"""Maps with a texel for every place: baked larger and larger, until they lose little enough."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...probe.material.traits import depends_on_view
from ...probe.query import Sample
from ..tasks import Task
from ..textures import prefilter
from ..textures.baker import BakedImage, Chart, bake
from ..textures.packing import channel_count
from .atlas import AtlasLayout, find_atlas
from .brief import LARGEST, LEAST, Brief, Fields, by_field
from .inputs import feeding, lookups
from .maps import Map

_UNCOMPRESSED_SHARE = 0.85
"""Of the goal, for the blur of texels. The rest is left for compression."""


@dataclass(eq=False)
class Group:
    """Packs that grow together, and the best maps that they have so far."""

    packs: Sequence[Fields]
    maps: list[Map] = field(default_factory=list)
    loss: float = math.inf

    @property
    def fields(self) -> Fields:
        return sum(self.packs, ())


def maps_on_atlas(brief: Brief, groups: Sequence[Group], settled: Sequence[Map]) -> Task[list[Map]]:
    """A group that comes with maps keeps them unless the atlas does better."""
    options, forecast, groups = brief.options, brief.forecast, _with_metal_joined(groups)
    fields = sum((group.fields for group in groups), ())
    atlas = yield from find_atlas(brief.parts, fields, brief.need, brief.freedom, options.size)
    most, goal = options.max_size or math.inf, _UNCOMPRESSED_SHARE * brief.goal
    width = int(min(options.size or _least_width(brief, atlas, fields), most))
    bakes, losses = _Bakes(brief, atlas), {group: [math.inf] for group in groups}
    growing, rivals = groups, {group: group.loss for group in groups}
    while growing:
        maps = yield from bakes.at(width, [pack for group in growing for pack in group.packs])
        for group in growing:
            own = [maps[pack] for pack in group.packs]
            losses[group].append(loss := forecast.loss(own))
            if loss < 0.9 * rivals[group]:
                group.maps, group.loss = own, loss
        found = [*settled, *(some for group in groups for some in group.maps)]
        if options.size or width >= most:
            break
        if max(group.loss for group in groups) <= goal and forecast.loss(found) <= goal:
            break
        share = goal / math.sqrt(len(groups) + len(settled))
        growing = [g for g in growing if _grows(brief, g, width, losses[g], share, rivals[g])]
        is_far = width <= LEAST and all(losses[group][-1] > 3 * goal for group in growing)
        width = int(min(width * (4 if is_far else 2), most))
    return found[len(settled) :]


def _least_width(brief: Brief, atlas: AtlasLayout, fields: Fields) -> int:
    """An image that is baked along keeps its texels, for whoever comes closer than the check."""
    images = (node.image for node in lookups(feeding(brief.shader, fields)) if node.image)
    widths = (min(2 ** int(math.log2(min(image.size))), LARGEST) for image in images)
    return max(brief.least_width, atlas.least_width, *widths)


def _with_metal_joined(groups: Sequence[Group]) -> list[Group]:
    """Colour and metallic err together at an edge, so neither can be judged alone."""
    joined = [g for g in groups if not g.maps and set(g.fields) & set(prefilter.METAL_FIELDS)]
    if len(joined) < 2:
        return list(groups)
    both = Group([pack for group in joined for pack in group.packs])
    return [both, *(group for group in groups if group not in joined)]


def _grows(
    brief: Brief, group: Group, width: int, losses: Sequence[float], goal: float, rival: float
) -> bool:
    *_, before, loss = losses
    if any(map(depends_on_view, feeding(brief.shader, group.fields))):  # no size cures that
        return width < LARGEST and goal < loss < 0.9 * before
    if width >= LARGEST:
        return width == LARGEST and loss * loss / before < brief.near_miss < loss < rival
    at_largest = loss * min(loss / before, 1) ** math.log2(LARGEST / width)
    if width >= LARGEST // 4 and at_largest > max(0.7 * rival, brief.near_miss):
        return False
    return loss > (goal if 2 * width < LARGEST else max(goal, 0.6 * brief.goal))


class _Bakes:
    """Of one atlas, each larger than the last and of no more fields."""

    def __init__(self, brief: Brief, atlas: AtlasLayout) -> None:
        self._brief, self._atlas = brief, atlas
        self._last: tuple[BakedImage, list[str]] | None = None

    def at(self, width: int, packs: Sequence[Fields]) -> Task[dict[Fields, Map]]:
        brief, atlas, fields = self._brief, self._atlas, sum(packs, ())
        charts, size = atlas.charts(fields, brief.need), (width, max(width // atlas.aspect, 1))
        channels = [name for name in fields for _ in range(channel_count(name))]
        count, has_metal = len(channels), set(prefilter.METAL_FIELDS) <= set(fields)
        if has_metal:
            charts = [_with_weights(chart, fields) for chart in charts]
            channels += ["weight"] * prefilter.METAL_CHANNELS
        draft = self._last and self._last[0].only(np.isin(self._last[1], channels))
        canvas = yield from bake(charts, len(channels), size, draft=draft)
        self._last = canvas, channels

        planes, maps = dict(by_field(canvas.image[:count], fields)), {}
        edges = prefilter.metal_edges(planes, canvas.image[count:]) if has_metal else {}
        if not brief.options.size:  # at a chosen size, each texel is the value at its place
            planes = {f: np.stack(list(map(prefilter.sharpened, p))) for f, p in planes.items()}
        planes |= edges
        for pack in packs:
            side = _least_width(brief, atlas, pack)
            least = None if brief.options.size else (side, side // atlas.aspect)
            texture, factors = brief.texture({name: planes[name] for name in pack}, least)
            maps[pack] = Map(pack, dict.fromkeys(brief.parts, factors), atlas.layout, texture)
        return maps


def _with_weights(chart: Chart, fields: Fields) -> Chart:
    def values(sample: Sample) -> np.ndarray:
        own = chart.values(sample)
        return np.concatenate([own, prefilter.metal_weights(by_field(own, fields))])

    return replace(chart, values=values)
