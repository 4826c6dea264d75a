"""Finds out, before any bake, whether the UVs will do and which objects can share a result."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ..probe.surface import Prober
from ..verify.check import Check, Checked
from ..verify.measure import Measured
from . import baker
from .draft import Draft
from .instances import is_child
from .needs import Need
from .sites import Site, Sketch, shared_groups

MOST_INSTANCES = 256
"""Past this many instances that look different, a texture for each is no repair."""

UVSets = Mapping[tuple[str, str], int]
"""The index of the bake's own UV map, by the names of material and object."""


@dataclass(frozen=True)
class Survey:
    draft: Draft
    sites: list[Site]
    sketches: Mapping[Site, Sketch]
    """Of the sites whose UVs can be baked to, if anything is to be baked."""

    def _unfit(self) -> list[Site]:
        sites = self.sites if self.draft.baked_fields else ()
        return [site for site in sites if site not in self.sketches or self.sketches[site].clashes]

    def objects_to_unwrap(self) -> set[str]:
        return {name for site in self._unfit() for name in site.wearers}

    def instancers_in_the_way(self) -> set[str]:
        """Those whose instances have no object to unwrap, or differ though they share one."""
        blocked = [site for site in self._unfit() if not site.wearers]
        copies = Counter(site.mesh for site in self.sites)
        repeated = [site for site in self.sites if copies[site.mesh] > 1]
        if repeated:
            looks = Counter(m for group in self._split(repeated) for m in {s.mesh for s in group})
            unsketched = set(self._unfit())  # these may well differ too
            blocked += [site for site in repeated if looks[site.mesh] > 1 or site in unsketched]
        return {name for site in blocked for name in site.instancers}

    def groups(self) -> list[list[Site]]:
        """The sites that get one material each."""
        return self._split(_first_copies(self.sites))

    def _split(self, sites: list[Site]) -> list[list[Site]]:
        groups = self.draft.constant_groups(sites)
        if not self.draft.baked_fields:
            return groups
        sketched = ({s: self.sketches[s] for s in group if s in self.sketches} for group in groups)
        return [shared for group in sketched for shared in shared_groups(group)]


def survey(
    check: Check,
    needs: Mapping[str, Need],
    realized: Collection[str],
    uv_sets: UVSets | None = None,
) -> list[Survey]:
    """`uv_sets` is given after an unwrap. What that could not help is then baked as it lies."""
    found, orders = [], []
    for checked in check.materials:
        name = checked.result.name
        if name in needs and checked.shader and checked.tally.measured:
            sites = [
                _site(checked, measured, check.prober, realized, uv_sets or {})
                for measured in checked.tally.measured
            ]
            draft = Draft(checked.shader, needs[name], sites, new_uvs=uv_sets is not None)
            if draft.baked_fields:
                sites = sites if len(sites) <= MOST_INSTANCES else _first_copies(sites)
                usable = [s for s in sites if s.has_uvs and (s.has_layout or uv_sets is not None)]
                orders.append(baker.Order(draft.need, usable, draft.baked_fields))
            found.append((draft, sites))
    sketches = baker.sketch(check.prober, orders)
    return [Survey(draft, sites, sketches) for draft, sites in found]


def _first_copies(sites: list[Site]) -> list[Site]:
    """An object has one material however often it is instanced, so its first copy decides."""
    return list({site.mesh: site for site in reversed(sites)}.values())[::-1]


def _site(
    checked: Checked, measured: Measured, prober: Prober, realized: Collection[str], uv_sets: UVSets
) -> Site:
    patch, sample = measured.patch, measured.sample
    material = sample.shader.material
    owners = (patch.owner, *patch.twins)
    wearers = {o.node for o in owners if o.name in realized and is_child(o.node, o.name)}
    others = {owner for owner in owners if owner.node not in wearers}
    wearers.update(obj.name_full for owner in others for obj in owner.wearers_of(material))

    keys = ((checked.result.name, name) for name in wearers)
    own_set = next((uv_sets[key] for key in keys if key in uv_sets), None)
    layers = next((getattr(obj.data, "uv_layers", ()) for obj in patch.owner.holders), ())
    render_set = next((i for i, layer in enumerate(layers) if layer.active_render), 0)
    site = Site(
        instance=sample.points.instance,
        owner=patch.owner,
        pose=measured.pose,
        uv_set=render_set if own_set is None else own_set,
        survey=sample,
        wearers=frozenset(wearers),
        instancers=frozenset(owner.name for owner in others if owner.instancer),
        is_outside_slots=any(not o.holders or material not in o.materials for o in others),
        is_variant=patch.is_variant,
        on_bake_uv=own_set is not None,
    )
    if sample.shader.depends_on_view:  # the check looked from many sides, and a bake from one
        (reading,) = prober.read([site.target(sample.points)], site.pose)
        site = replace(site, survey=next(iter(reading.samples), sample))
    return site
