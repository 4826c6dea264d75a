"""Bakes each texture larger and larger, until its forecast loss is small enough."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.images import png_bytes
from ..probe.surface import Prober
from ..progress import Progress
from .baker import Order, bake
from .needs import Need
from .sites import Site
from .texels import Texels, forecast_loss

SMALLEST, LARGEST = 32, 2048
"""The widths between which a texture's size is chosen."""

_SITES_TESTED = 8


@dataclass(eq=False)
class Rung:
    """One texture on its way up. When `climb` returns it holds the result."""

    need: Need
    sites: tuple[Site, ...]
    fields: tuple[str, ...]
    is_cutout: bool
    size: tuple[int, int]
    allowed_loss: float | None
    """None keeps the first size."""
    tiles: bool = False
    texels: Texels | None = None
    png: bytes = b""

    def is_settled_by(self, texels: Texels) -> bool:
        if self.allowed_loss is None or max(self.size) >= LARGEST:
            return True
        tested = self.sites[:: -(-len(self.sites) // _SITES_TESTED)]
        losses = (forecast_loss(texels, site, self.need, self.tiles) for site in tested)
        return all(loss <= self.allowed_loss for loss in losses)


def climb(prober: Prober, rungs: Sequence[Rung], progress: Progress) -> None:
    """The smallest go first, so that the textures of one material share their renders."""
    waiting, done = list(rungs), 0
    while waiting:
        width = min(rung.size[0] for rung in waiting)
        alike = defaultdict(list)
        for rung in waiting:
            if rung.size[0] == width:
                alike[rung.sites, rung.size].append(rung)
        orders = (
            Order(
                first.need,
                sites,
                sum((r.fields for r in rest), first.fields),
                *size,
                not first.tiles,
            )
            for (sites, size), (first, *rest) in alike.items()
        )
        for group, canvas in zip(alike.values(), bake(prober, orders), strict=True):
            for rung in group:
                texels = Texels.of(canvas, rung.fields, rung.is_cutout)
                if rung.is_settled_by(texels):
                    rung.png = png_bytes(np.moveaxis(texels.codes, 2, 0))
                    rung.texels, done = texels if rung.tiles else texels.emptied(), done + 1
                else:
                    rung.size = (2 * rung.size[0], 2 * rung.size[1])
            progress(done / len(rungs), f"Baking at {width} pixels")
        waiting = [rung for rung in waiting if rung.texels is None]
