"""Chooses the size and format of every texture, once each material has its maps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

import numpy as np

from ..options import FixOptions
from ..textures.files import TextureFile, choose_smallest
from .maps import KeptMap, Map
from .material import MaterialPlan

Users = dict[TextureFile, list[tuple[MaterialPlan, Map | KeptMap]]]


def users_of(plans: Iterable[MaterialPlan]) -> Users:
    users: Users = defaultdict(list)
    for plan in plans:
        for some in plan.all_maps:
            if some.texture:
                users[some.texture].append((plan, some))
    return users


def share_textures(plans: Iterable[MaterialPlan]) -> None:
    """Bakes that came out alike, as those of variants do, become one image."""
    known: dict[Hashable, list[TextureFile]] = defaultdict(list)
    for some in (some for plan in plans for some in plan.maps):
        if (texture := some.texture) and not texture.own:
            codes = texture.master.source
            others = known[codes.shape, texture.is_color, round(float(codes.mean()) / 8)]
            some.texture = next((o for o in others if _is_alike(o.master.source, codes)), texture)
            if some.texture is texture:
                others.append(texture)


def _is_alike(first: np.ndarray, second: np.ndarray) -> bool:
    def agree(step: int) -> bool:
        gaps = np.abs(first[::step, ::step].astype(np.int16) - second[::step, ::step])
        return bool(gaps.max() <= 3 and gaps.mean() < 0.5)

    return agree(16) and agree(1)


def encode(fresh: Sequence[MaterialPlan], users: Users, options: FixOptions) -> None:
    """Settles the textures of the `fresh` plans. The larger ones come last, and so get whatever
    loss the smaller ones have not used up."""
    textures = [t for t in users_of(fresh) if not t.own or options.textures == "webp"]
    waiting = Counter[MaterialPlan]()
    for texture in textures:
        texture.chosen = texture.master
        for plan, _ in users[texture]:
            waiting[plan] += 1
    for texture in sorted(textures, key=lambda texture: texture.master.source.size):
        tests = []
        for plan, some in users[texture]:
            tests.append(_test(plan, some, waiting[plan]))
            waiting[plan] -= 1
        choose_smallest(texture, options.textures, options.max_size, partial(_all_pass, tests))


def _all_pass(tests: Sequence[Callable[[], bool]]) -> bool:
    return all(test() for test in tests)


def _test(plan: MaterialPlan, some: Map | KeptMap, waiting: int) -> Callable[[], bool]:
    """Whether a texture, as it is then, takes no more than its share of what the goal leaves."""
    loss, goal, forecast = plan.loss(), plan.brief.goal, plan.brief.forecast
    if loss <= goal:
        return lambda: plan.loss() <= loss + (goal - loss) / waiting
    if loss <= 1.2 * goal:
        return lambda: plan.loss() <= 1.02 * loss
    # A loss that stays anyway must not hide the damage to other maps.
    alone = max(1.03 * forecast.loss([some]), goal / 2)
    return lambda: plan.loss() <= 1.03 * loss and forecast.loss([some]) <= alone
