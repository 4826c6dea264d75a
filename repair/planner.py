"""Works out recipes for failing materials, by the cheapest means that will do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy

from ..gltf.surface import scatter
from ..probe.owners import Owner
from ..probe.surface import Prober
from ..probe.target import Target
from ..progress import Progress, part
from ..verify.check import Check
from ..verify.match.patches import POINTS
from . import unwrap
from .apply import by_name, prepare_objects
from .draft import Draft, Pack
from .ladder import SMALLEST, Rung, climb
from .needs import Need
from .plan import BAKE_UV, Layout, Recipe
from .sites import Site
from .survey import Survey, survey
from .tiling import factor_over, swatch
from .workshop import Workshop

_HEADROOM, _HEADROOM_OF_FITS = 0.6, 0.4
"""The share of the tolerance that one texture may use up. A material can have several."""


class Planner:
    """Good for one call of `recipes`."""

    def __init__(self, workshop: Workshop, size: int | None) -> None:
        self._workshop, self._size = workshop, size
        self._drafts: list[Draft] = []
        self._layouts: dict[str, list[Layout]] = {}

    def recipes(
        self, check: Check, needs: Mapping[str, Need], progress: Progress
    ) -> dict[str, list[Recipe]]:
        """By material name. `check` must be the last thing done to the open file."""
        workshop = self._workshop
        surveys = survey(check, needs, workshop.realized)
        if instancers := {name for found in surveys for name in found.instancers_in_the_way()}:
            workshop.realize_too(instancers)
            check = workshop.check(workshop.export(), materials=tuple(needs))
            surveys = survey(check, needs, workshop.realized)

        crowded = {found.draft.name: found.objects_to_unwrap() for found in surveys}
        ready = [found for found in surveys if not crowded[found.draft.name]]
        self._bake_surfaces(check.prober, ready, part(progress, 0, 0.5))
        if crowded := {name: objects for name, objects in crowded.items() if objects}:
            progress(0.5, "Unwrapping")
            uv_sets = self._unwrap(crowded)
            check = workshop.check(workshop.export(), materials=tuple(crowded))
            surveys = survey(check, needs, workshop.realized, uv_sets)
            self._bake_surfaces(check.prober, surveys, part(progress, 0.6, 0.9))
        self._bake_tiles(part(progress, 0.9, 1))

        tangents = bool(workshop.export_options.get("export_tangents"))
        return {
            draft.name: list(draft.recipes(self._layouts.get(draft.name, ()), tangents))
            for draft in self._drafts
        }

    def _bake_surfaces(self, prober: Prober, surveys: list[Survey], progress: Progress) -> None:
        rungs = {}
        for found in surveys:
            draft, groups = found.draft, found.groups()
            self._drafts.append(draft)
            for group in groups:
                index = draft.dress(group, is_only=len(groups) == 1)
                for pack in (pack for pack in draft.packs if not pack.tiling):
                    rungs[draft, pack, index] = self._rung(draft, pack, tuple(group))
        climb(prober, list(rungs.values()), progress)
        for (draft, pack, index), rung in rungs.items():
            draft.keep(pack, index, rung)

    def _rung(self, draft: Draft, pack: Pack, sites: tuple[Site, ...]) -> Rung:
        need = draft.need
        allowed = self._workshop.options.tolerance / need.strictness
        if pack.tiling:
            size = pack.tiling.size
        else:
            size = (self._size or max(SMALLEST, pack.least_size),) * 2
            allowed *= _HEADROOM if need.is_exact else _HEADROOM_OF_FITS
        limit = None if self._size else allowed
        return Rung(need, sites, pack.fields, draft.is_cutout, size, limit, bool(pack.tiling))

    def _unwrap(self, crowded: Mapping[str, set[str]]) -> dict[tuple[str, str], int]:
        """Opens the file with new UVs. Returns the new UV set of each (material, object)."""
        objects = self._workshop.reopen_realized()
        materials = by_name(bpy.data.materials)
        with_modifiers = self._workshop.pose_for_export().modifiers
        for name, owners in crowded.items():
            wearers = [objects[owner] for owner in sorted(owners)]
            self._layouts[name] = list(unwrap.new_layouts(wearers, materials[name], with_modifiers))
        uv_sets: dict[tuple[str, str], int] = {}
        for name, layouts in self._layouts.items():
            owners = {layout.object for layout in layouts}
            prepare_objects(sorted(owners), layouts, materials[name], objects, with_modifiers)
            uv_sets |= {(name, o): objects[o].data.uv_layers.find(BAKE_UV) for o in owners}
        return uv_sets

    def _bake_tiles(self, progress: Progress) -> None:
        drafts = [draft for draft in self._drafts if any(pack.tiling for pack in draft.packs)]
        if not drafts:
            return
        self._workshop.reopen()
        materials, images = by_name(bpy.data.materials), by_name(bpy.data.images)
        pose = replace(self._workshop.pose_for_export(), y_up=False)
        swatches = [swatch(materials[draft.name], row) for row, draft in enumerate(drafts)]
        prober = Prober()
        targets = [
            Target(scatter(square, POINTS), Owner.of(obj), (prober.shader(obj.active_material),))
            for obj, square in swatches
        ]
        rungs: dict[tuple[Draft, Pack], Rung] = {}
        for draft, target, reading in zip(drafts, targets, prober.read(targets, pose), strict=True):
            site = Site(target.points.instance, target.owner, pose, 0, reading.samples[0])
            rungs |= {(draft, p): self._rung(draft, p, (site,)) for p in draft.packs if p.tiling}
        climb(prober, list(rungs.values()), progress)
        for (draft, pack), rung in rungs.items():
            draft.keep(pack, None, rung)
            _reuse_image(draft, pack, rung, images)


def _reuse_image(draft: Draft, pack: Pack, rung: Rung, images: dict[str, Any]) -> None:
    """A colour that is the user's image times a constant needs no new texture."""
    assert pack.tiling is not None and rung.texels is not None
    texture, factors = draft.textures[pack, None]
    (field, *more_fields), (image, *more_images) = pack.fields, pack.tiling.images
    is_one_color = texture.is_color and not more_fields and not more_images
    if is_one_color and (tint := factor_over(images[image], rung.texels.codes)):
        factor = [factors[field] * channel for channel in tint]
        draft.textures[pack, None] = replace(texture, png=b"", existing=image), {field: factor}
