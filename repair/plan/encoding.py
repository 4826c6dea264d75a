"""Settles the size and format of every texture, once each material has its maps."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

import numpy as np

from ...errors import BrdfError
from ..options import FixOptions
from ..textures.files import Candidate, TextureFile
from .material import MaterialPlan
from .search import Search, Use

Choice = Mapping[TextureFile, Candidate]

_MOST_SCARCITY = 1e7
_BISECTIONS = 6


def searches_for(
    files: Collection[TextureFile], plans: Iterable[MaterialPlan], options: FixOptions
) -> dict[TextureFile, Search]:
    uses = defaultdict(list)
    for plan in plans:
        for some in plan.all_maps:
            if some.texture and some.texture.file in files:
                uses[some.texture.file].append(Use(plan, some))
    return {file: Search(file, own, options) for file, own in uses.items()}


def within_budget(
    searches: Mapping[TextureFile, Search], budget: int | None, weigh: Callable[[Choice], int]
) -> Choice:
    """A budget only raises the price of bytes. `weigh` gives the size of the whole file."""

    def choose(scarcity: float) -> Choice:
        return {file: search.best(scarcity) for file, search in searches.items()}

    choice = choose(1.0)
    if budget is None or weigh(choice) <= budget:
        return choice
    low, high = 1.0, 1.01
    while (size := weigh(choice := choose(high))) > budget:
        if high > _MOST_SCARCITY:
            raise BrdfError(
                f"the file cannot fit in {budget:,} bytes: with the smallest of textures, its "
                f"meshes and other data still take {size:,}"
            )
        low, high = high, 8 * high
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        if weigh(tried := choose(middle)) <= budget:
            choice, high = tried, middle
        else:
            low = middle
    return choice


def with_shared_textures(plans: Iterable[MaterialPlan]) -> list[MaterialPlan]:
    """Bakes that came out alike, as those of variants do, become one image."""
    known: dict[Hashable, list[TextureFile]] = defaultdict(list)

    def first_like(file: TextureFile) -> Candidate:
        others = known[file.codes.shape, file.is_color, round(float(file.codes.mean()) / 8)]
        first = next((other for other in others if _is_alike(other.codes, file.codes)), file)
        if first is file:
            others.append(file)
        return first.master

    return [
        plan.with_textures({f: first_like(f) for f in plan.files if not f.own}) for plan in plans
    ]


def _is_alike(first: np.ndarray, second: np.ndarray) -> bool:
    def agree(step: int) -> bool:
        gaps = np.abs(first[::step, ::step].astype(np.int16) - second[::step, ::step])
        return bool(gaps.max() <= 3 and gaps.mean() < 0.5)

    return first is second or (agree(16) and agree(1))
