"""Works out recipes for failing materials, by the cheapest means that will do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import bpy

from ..gltf.surface import scatter
from ..probe.owners import Owner
from ..probe.surface import Prober, Target
from ..progress import Progress, part
from ..verify.check import Check, Checked
from ..verify.patches import POINTS
from . import baker, unwrap
from .apply import by_name, prepare_objects
from .draft import Draft, Pack
from .ladder import SMALLEST, Rung, climb
from .needs import Need
from .plan import BAKE_UV, Layout, Recipe
from .sites import Site, shared_groups
from .tiling import factor_over, swatch
from .workshop import Workshop

_HEADROOM = 0.6
"""The share of the tolerance that one texture may use up. A material can have several."""


@dataclass
class Planner:
    workshop: Workshop
    size: int | None
    _drafts: dict[str, Draft] = field(default_factory=dict)
    _layouts: dict[str, list[Layout]] = field(default_factory=dict)

    def recipes(
        self, check: Check, needs: Mapping[str, Need], progress: Progress
    ) -> dict[str, list[Recipe]]:
        """By material name. `check` must be the last thing done to the open file."""
        self._drafts, self._layouts = {}, {}
        if crowded := self._bake_surfaces(check, needs, None, part(progress, 0, 0.5)):
            progress(0.5, "Unwrapping")
            check, uv_sets = self._check_with_new_uvs(crowded)
            needs = {name: needs[name] for name in crowded}
            self._bake_surfaces(check, needs, uv_sets, part(progress, 0.6, 0.9))
        self._bake_tiles(part(progress, 0.9, 1))
        tangents = bool(self.workshop.export_options.get("export_tangents"))
        return {
            name: list(draft.recipes(self._layouts.get(name, ()), tangents))
            for name, draft in self._drafts.items()
        }

    def _bake_surfaces(
        self,
        check: Check,
        needs: Mapping[str, Need],
        uv_sets: Mapping[tuple[str, str], int] | None,
        progress: Progress,
    ) -> dict[str, set[str]]:
        """Bakes the materials whose UVs will do. Returns, for the others, the objects to unwrap.

        `uv_sets` has the new UV set of each (material, object) once there has been an unwrap.
        Then whatever could not be unwrapped is baked on the UVs that it has.
        """

        def is_usable(site: Site) -> bool:
            return site.has_uvs and (site.has_layout or uv_sets is not None)

        chosen = [c for c in check.materials if c.result.name in needs and c.tally.measured]
        sites = {c.result.name: _sites(c, check.prober, uv_sets or {}) for c in chosen}
        shaders = {c.result.name: c.shader for c in chosen if c.shader}
        drafts = [
            Draft(s, needs[name], sites[name], uv_sets is not None) for name, s in shaders.items()
        ]
        orders = [
            baker.Order(draft.need, list(filter(is_usable, sites[draft.name])), draft.baked_fields)
            for draft in drafts
            if draft.baked_fields
        ]
        sketches = baker.sketch(check.prober, orders)

        crowded, rungs = {}, {}
        for draft in drafts:
            material, own = shaders[draft.name].material, sites[draft.name]
            if draft.baked_fields and uv_sets is None:
                unfit = [site for site in own if site not in sketches or sketches[site].clashes]
                if unfit:
                    owners = (owner for site in unfit for owner in site.wearers)
                    crowded[draft.name] = {
                        o.name_full for x in owners for o in x.wearers_of(material)
                    }
                    continue
            groups = draft.constant_groups(_one_for_each_object(own))
            if draft.baked_fields:
                alike = ({s: sketches[s] for s in group if s in sketches} for group in groups)
                groups = [shared for group in alike for shared in shared_groups(group)]
            self._drafts[draft.name] = draft
            for group in groups:
                index = draft.dress(group, material, is_only=len(groups) == 1)
                for pack in (pack for pack in draft.packs if not pack.tiling):
                    rungs[draft, pack, index] = self._rung(draft, pack, tuple(group))
        climb(check.prober, list(rungs.values()), progress)
        for (draft, pack, index), rung in rungs.items():
            draft.keep(pack, index, rung)
        return crowded

    def _rung(self, draft: Draft, pack: Pack, sites: tuple[Site, ...]) -> Rung:
        need, tolerance = draft.need, self.workshop.options.tolerance
        if pack.tiling:
            size, allowed = pack.tiling.size, tolerance / need.strictness
        else:
            size = (self.size or max(SMALLEST, pack.least_size),) * 2
            allowed = _HEADROOM * tolerance / need.strictness
        fixed = self.size is not None
        return Rung(
            need,
            sites,
            pack.fields,
            draft.is_cutout,
            size,
            None if fixed else allowed,
            bool(pack.tiling),
        )

    def _check_with_new_uvs(
        self, crowded: Mapping[str, set[str]]
    ) -> tuple[Check, dict[tuple[str, str], int]]:
        """Exports the scene with new UVs, and finds those surfaces in the original again."""
        self.workshop.reopen()
        materials, objects = by_name(bpy.data.materials), by_name(bpy.data.objects)
        with_modifiers = self.workshop.pose_for_export().modifiers
        for name, owners in crowded.items():
            wearers = [objects[owner] for owner in sorted(owners)]
            self._layouts[name] = list(unwrap.new_layouts(wearers, materials[name], with_modifiers))
        uv_sets = {}
        for name, layouts in self._layouts.items():
            prepare_objects([x.object for x in layouts], layouts, materials[name], objects)
            uv_sets |= {
                (name, x.object): objects[x.object].data.uv_layers.find(BAKE_UV) for x in layouts
            }
        return self.workshop.check(self.workshop.export(), materials=tuple(crowded)), uv_sets

    def _bake_tiles(self, progress: Progress) -> None:
        drafts = [draft for draft in self._drafts.values() if any(p.tiling for p in draft.packs)]
        if not drafts:
            return
        self.workshop.reopen()
        materials, images = by_name(bpy.data.materials), by_name(bpy.data.images)
        pose = replace(self.workshop.pose_for_export(), y_up=False)
        swatches = [swatch(materials[draft.name], row) for row, draft in enumerate(drafts)]
        prober = Prober()
        targets = [
            Target(scatter(square, POINTS), Owner.of(obj), (prober.shader(obj.active_material),))
            for obj, square in swatches
        ]
        rungs = {}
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


def _sites(checked: Checked, prober: Prober, uv_sets: Mapping[tuple[str, str], int]) -> list[Site]:
    assert checked.shader is not None
    name, material = checked.result.name, checked.shader.material
    sites = []
    for measured in checked.tally.measured:
        wearers = (obj.name_full for obj in measured.patch.owner.wearers_of(material))
        site = Site.of(
            measured, next((uv_sets[name, w] for w in wearers if (name, w) in uv_sets), None)
        )
        if checked.shader.depends_on_view:
            (reading,) = prober.read([site.target(site.survey.points)], site.pose)
            site = replace(site, survey=next(iter(reading.samples), site.survey))
        sites.append(site)
    return sites


def _one_for_each_object(sites: Iterable[Site]) -> list[Site]:
    """An object has one material however often it is instanced, so its first copy decides."""
    first: dict[Any, Site] = {}
    for site in sites:
        first.setdefault(
            (site.owner.holders or site.instance.primitive, site.instance.primitive), site
        )
    return list(first.values())
