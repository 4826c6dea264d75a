"""Maps with a texel for every place: baked larger and larger, until they lose little enough."""

import math
from collections.abc import Sequence

import numpy as np

from ...probe.traits import depends_on_view
from ..tasks import Task
from ..textures.baker import Canvas, bake
from ..textures.packing import channel_count
from .atlas import AtlasLayout, find_atlas
from .brief import LARGEST, Brief, Fields, by_field
from .inputs import feeding
from .maps import Map

_FIRST_WIDTH = 64
_UNCOMPRESSED_SHARE = 0.8
"""Of the goal, for the blur of texels. The rest is left for compression."""


def maps_on_atlas(brief: Brief, packs: Sequence[Fields], others: Sequence[Map]) -> Task[list[Map]]:
    """`others` are the material's maps that are settled."""
    options, forecast = brief.options, brief.forecast
    atlas = yield from find_atlas(
        brief.parts, sum(packs, ()), brief.need, brief.freedom, options.size
    )
    most = options.max_size or math.inf
    width = int(min(options.size or max(_FIRST_WIDTH, atlas.least_size[0]), most))
    goal = _UNCOMPRESSED_SHARE * brief.goal
    bakes, maps = _Bakes(brief, atlas), dict[Fields, Map]()
    losses = dict.fromkeys(packs, math.inf)
    while True:
        maps |= yield from bakes.at(width, packs)
        if options.size or width >= most or forecast.loss([*others, *maps.values()]) <= goal:
            break
        before, losses = losses, {fields: forecast.loss([maps[fields]]) for fields in packs}
        share = goal / math.sqrt(len(maps) + len(others))
        packs = [f for f in packs if _should_grow(brief, f, width, losses[f], before[f], share)]
        if not packs:
            break
        is_far = width < 256 and min(losses[fields] for fields in packs) > 3 * goal
        width = int(min(width * (4 if is_far else 2), most))
    return list(maps.values())


def _should_grow(
    brief: Brief, fields: Fields, width: int, loss: float, before: float, goal: float
) -> bool:
    if any(map(depends_on_view, feeding(brief.shader, fields))):  # that loss stays at any size
        return width < LARGEST and goal < loss < 0.9 * before
    if width < LARGEST // 2:
        return loss > goal
    if width < LARGEST:
        return loss > max(goal, 0.6 * brief.goal)
    return width == LARGEST and loss * loss / before < brief.goal < loss


class _Bakes:
    """Of one atlas, each larger than the last and of no more fields."""

    def __init__(self, brief: Brief, atlas: AtlasLayout) -> None:
        self._brief, self._atlas = brief, atlas
        self._last: tuple[Canvas, Fields] | None = None

    def at(self, width: int, packs: Sequence[Fields]) -> Task[dict[Fields, Map]]:
        brief, atlas, fields, draft = self._brief, self._atlas, sum(packs, ()), None
        if self._last:
            draft, earlier = self._last
            draft = draft.only(np.repeat([f in fields for f in earlier], list(map(channel_count, earlier))))
        charts, size = atlas.charts(fields, brief.need), (width, max(width // atlas.aspect, 1))
        canvas = yield from bake(charts, sum(map(channel_count, fields)), size, draft=draft)
        self._last, planes, maps = (canvas, fields), by_field(canvas.image, fields), {}
        least = None if brief.options.size else atlas.least_size
        for pack in packs:
            texture, factors = brief.texture({field: planes[field] for field in pack}, least)
            maps[pack] = Map(pack, dict.fromkeys(brief.parts, factors), atlas.layout, texture)
        return maps
