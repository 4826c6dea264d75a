"""Maps with a texel for every place: baked larger and larger, until they lose little enough."""

import math
from collections.abc import Sequence

from ...probe.traits import depends_on_view
from ..tasks import Task
from ..textures.baker import bake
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
    maps: dict[Fields, Map] = {}
    losses = dict.fromkeys(packs, math.inf)
    while True:
        maps |= yield from _baked(brief, atlas, packs, width)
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


def _baked(
    brief: Brief, atlas: AtlasLayout, packs: Sequence[Fields], width: int
) -> Task[dict[Fields, Map]]:
    fields = sum(packs, ())
    size = width, max(width // atlas.aspect, 1)
    image = yield from bake(atlas.charts(fields, brief.need), sum(map(channel_count, fields)), size)
    planes, maps = by_field(image, fields), {}
    for pack in packs:
        least = None if brief.options.size else atlas.least_size
        texture, factors = brief.texture({field: planes[field] for field in pack}, least)
        maps[pack] = Map(pack, dict.fromkeys(brief.parts, factors), atlas.layout, texture)
    return maps
