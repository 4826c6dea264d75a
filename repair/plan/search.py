"""The one search for a texture's size and format: least distortion plus a price for its rate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from ...imaging import basis
from ...imaging.formats import PNG, Format
from ...imaging.resizing import halved
from ..options import FixOptions
from ..textures.baker import Size
from ..textures.files import Candidate, TextureFile, capped
from .maps import KeptMap, Map
from .material import MaterialPlan
from .price import BYTE, GPU_BYTE, rate

Family = Sequence[Format]
"""From the smallest file to the best picture."""

_JPEG = [Format("jpeg", quality) for quality in (80, 90, 95, 98)]
_WEBP = [Format("webp", quality) for quality in (70, 80, 90, 97)]
_EXACT_WEBP = [Format("webp", dropped_bits=bits) for bits in (3, 2, 1, 0)]
_KTX2 = [Format("etc1s", 100), Format("uastc", 100)]
_THRIFTY = (40, 60)
"""Qualities that show their blocks from close by, for a tight budget only."""

_THRIFT, _CARE = 4, 1 / 64
"""Whoever asks for WebP wants a small file that passes. So a byte counts for this many times more,
and the look from close by for this much."""
_INVISIBLE = 0.05
"""A cost so small that no search could win anything by it."""
_UNASKED = 3.0
"""The cost of a PNG where KTX2 was asked for. Only a failure is worse."""


class _Prices(NamedTuple):
    byte: float
    is_tight: bool
    """A budget has raised the price of a byte, and must be met even if that fails."""
    care: float = 1.0
    """What the look from close by counts for."""


class Use:
    """What the candidates of one map's texture do to its material."""

    def __init__(self, plan: MaterialPlan, used: Map | KeptMap) -> None:
        self._used, self._forecast = used, plan.problem.forecast
        self.objective = plan.problem.objective
        self._others = [other for other in plan.all_maps if other is not used]
        self._least, self._textures = plan.loss(), sum(bool(m.texture) for m in plan.all_maps)
        if self._least > self.objective.limit:  # a loss that stays anyway must not hide this one's
            self._others, self._least = [], self._forecast.loss([used])
        self._with = lru_cache(1)(lambda candidate: replace(used, texture=candidate))

    def close_loss(self, candidate: Candidate) -> float:
        return self._forecast.close_loss([self._with(candidate)])

    def loss(self, candidate: Candidate) -> float:
        """Of the material, if each of its textures lost as much as this candidate does."""
        if candidate is self._used.texture:
            return self._least
        loss = self._forecast.loss([*self._others, self._with(candidate)])
        return math.sqrt(loss**2 + (self._textures - 1) * max(loss**2 - self._least**2, 0))


class Search:
    """Measures each candidate once, whatever the price of a byte."""

    def __init__(self, file: TextureFile, uses: Sequence[Use], options: FixOptions) -> None:
        self._file, self._uses, self._options = file, uses, options
        self._closeness, self._losses = cache(self._measure_closeness), cache(self._measure_losses)

    def best(self, scarcity: float = 1.0) -> Candidate:
        """A budget makes bytes scarce, which multiplies their price."""
        file, asked, is_tight = self._file, self._options.textures, scarcity > 1
        prices, thrifty = _Prices(scarcity * BYTE, is_tight), _THRIFTY * is_tight
        jpeg = [*(Format("jpeg", quality) for quality in thrifty), *_JPEG]
        plain = [[PNG]] if asked == "png" or file.has_alpha else [jpeg, [PNG]]
        if asked == "ktx2":
            return self._cheapest([_KTX2, [PNG]], prices)
        best = (not is_tight and self._foregone()) or self._cheapest(plain, prices)
        if asked != "webp":
            return best
        webp = [*(Format("webp", quality) for quality in thrifty), *_WEBP]
        prices = _Prices(_THRIFT * prices.byte, is_tight, _CARE)
        return self._cheapest([webp, _EXACT_WEBP], prices, incumbent=best)

    def _foregone(self) -> Candidate | None:
        """The user's own file, or a PNG whose size is settled and whose bytes hardly count."""
        file = self._file
        if file.own:
            return file.master
        exact = file.candidate(capped(file.size, self._options.max_size), PNG)
        return exact if not file.least_size and BYTE * exact.file_bytes < _INVISIBLE else None

    def _cheapest(
        self, families: Sequence[Family], prices: _Prices, incumbent: Candidate | None = None
    ) -> Candidate:
        """Branch and bound. No encoded candidate has less distortion than its size has unencoded.

        What takes the place of an `incumbent` has no more bytes than that.
        """
        file, most = self._file, incumbent.file_bytes if incumbent else math.inf
        price, is_tight, care = prices
        best = incumbent or (file.master if file.own else None)
        least = self._cost(best, prices) if best else math.inf
        for size in self._sizes(prices):
            plain = file.candidate(size)
            floor = self._distortion(plain, care)
            may_lose = is_tight or not self._fails(plain)
            for family in families:
                for candidate in (
                    file.candidate(size, f) for f in family if may_lose or f.is_exact
                ):
                    if floor + price * GPU_BYTE * candidate.gpu_bytes >= least:
                        break
                    if floor + price * rate(candidate) >= least or candidate.file_bytes > most:
                        break
                    measured = plain if candidate.is_exact else candidate
                    if care * self._closeness(measured) + price * rate(candidate) >= least:
                        continue
                    if not (is_tight or candidate.is_exact) and self._fails(candidate):
                        continue
                    if (cost := self._cost(candidate, prices)) < least:
                        best, least = candidate, cost
        assert best
        return best

    def _sizes(self, prices: _Prices) -> Iterator[Size]:
        """Those that could be the best, from the smallest, whose files are quick to try."""
        file, sizes = self._file, [capped(self._file.size, self._options.max_size)]
        least = (1, 1) if prices.is_tight else file.least_size or sizes[0]
        while (half := halved(sizes[-1])) != sizes[-1] and max(half) >= max(least):
            larger = file.candidate(sizes[-1], PNG)
            most_saved = prices.byte * (GPU_BYTE * larger.gpu_bytes + larger.codes.size)
            now, then = (
                self._distortion(file.candidate(s), prices.care) for s in (sizes[-1], half)
            )
            if then > now + most_saved:
                break
            sizes.append(half)
        step = basis.BLOCK if self._options.textures == "ktx2" else 1
        return ((-(-w // step) * step, -(-h // step) * step) for w, h in reversed(sizes))

    def _cost(self, candidate: Candidate, prices: _Prices) -> float:
        is_unasked = self._options.textures == "ktx2" and not (
            candidate.format and candidate.format.is_ktx2
        )
        measured = self._file.candidate(candidate.size) if candidate.is_exact else candidate
        cost = self._distortion(measured, prices.care) + prices.byte * rate(candidate)
        return cost + _UNASKED * is_unasked

    def _distortion(self, candidate: Candidate, care: float) -> float:
        pairs = zip(self._uses, self._losses(candidate), strict=True)
        penalty = sum(use.objective.penalty(loss) for use, loss in pairs)
        return care * self._closeness(candidate) + penalty

    def _fails(self, candidate: Candidate) -> bool:
        pairs = zip(self._uses, self._losses(candidate), strict=True)
        return any(loss > use.objective.limit for use, loss in pairs)

    def _measure_closeness(self, candidate: Candidate) -> float:
        return sum(use.objective.distortion(use.close_loss(candidate)) for use in self._uses)

    def _measure_losses(self, candidate: Candidate) -> list[float]:
        return [use.loss(candidate) for use in self._uses]
