"""The repair of one material while it is being worked out: what is constant, tiled or baked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..gltf.properties import PROPERTIES
from ..imaging.images import png_bytes
from ..nodes.graph.links import Place, upstream
from ..probe.closure import column
from ..probe.fit import nearest_parameters
from ..probe.shader import Shader
from ..probe.traits import varies_over_surface
from .feeds import Held, feeds_for
from .ladder import Rung
from .needs import ANISOTROPY, Need
from .plan import BAKE_UV, Feed, Layout, Placement, Recipe, Texture
from .sites import Site
from .stored import FLAT, stored
from .texels import pack_of
from .tiling import Tiling, ports_of, tiling_of

_UNIFORM = 2e-3


@dataclass(frozen=True)
class Pack:
    """Varying fields that go into one image."""

    fields: tuple[str, ...]
    tiling: Tiling | None = None
    least_size: int = 1
    extension: str = Placement.extension


@dataclass(frozen=True)
class Wearers:
    """The sites that get one repaired material. It outlives the open file, so it holds names."""

    objects: tuple[str, ...]
    everywhere: bool
    constants: dict[str, np.ndarray]
    on_bake_uv: bool
    had_uvs: bool


class Draft:
    def __init__(self, shader: Shader, need: Need, sites: Sequence[Site], new_uvs: bool) -> None:
        """`new_uvs` says that some of the sites have been given the bake's own UV map."""
        self.need, self.name = need, shader.material.name_full
        self._short_name = shader.material.name
        self._has_displacement = bool(shader.displacement)
        self._typed = _typed_values(shader, need)
        surveyed = {site: self._survey(site) for site in sites}
        self._means = {
            site: {f: v.mean(axis=1) for f, v in s.items()} for site, s in surveyed.items()
        }
        varying = {
            field
            for values in surveyed.values()
            for field, value in values.items()
            if field != "ior" and np.ptp(value, axis=1).max() > _UNIFORM * max(value.max(), 0.1)
        }
        alphas = np.hstack([values["alpha"][0] for values in surveyed.values()])
        self.is_cutout = bool(np.minimum(alphas, 1 - alphas).max() < 0.01)
        self._is_glass = any(values["transmission"].any() for values in surveyed.values())
        self._is_anywhere = not shader.depends_on_placement
        self.fields = self._fields(surveyed)

        if need.node and not need.is_fitted:  # a survey can miss specks that a bake finds
            varying |= {f for f in self.fields if _may_vary(shader, need, f)}
        if not need.is_group:
            varying.discard("specular")  # it is part of F0
        if varying & ANISOTROPY:
            varying |= ANISOTROPY
        packs = dict.fromkeys(pack_of(f) for f in PROPERTIES if f in self.fields & varying)
        self.packs = [self._pack(shader, pack, varying, new_uvs) for pack in packs]
        self.baked_fields = sum((pack.fields for pack in self.packs if not pack.tiling), ())
        self._flat_normal_on = self._tangent_source(shader, varying)

        self.textures: dict[tuple[Pack, int | None], tuple[Texture, dict[str, Any]]] = {}
        """By pack and index into `wearers` (None for all): the texture and its factors."""
        self.wearers: list[Wearers] = []

    def _survey(self, site: Site) -> dict[str, np.ndarray]:
        p = nearest_parameters(site.survey, tinted_specular=self.need.tinted_specular)
        fields = {"alpha", "transmission", "ior", "clearcoat", "sheen_color", "anisotropy"}
        fields.update(*map(pack_of, self.need.fields))
        return stored(p, site.survey.points, site.uv_set, fields, self.need)

    def _fields(self, surveyed: dict[Site, dict[str, np.ndarray]]) -> set[str]:
        """The needed fields, less those of layers that are switched off."""

        def is_on(gate: str | None) -> bool:
            return gate is None or any(values[gate].any() for values in surveyed.values())

        fields = {field for field in self.need.fields if is_on(PROPERTIES[field].gate)}
        return fields | {"ior", "specular_color"} if fields & {"ior", "specular_color"} else fields

    def _pack(
        self, shader: Shader, pack: tuple[str, ...], varying: set[str], new_uvs: bool
    ) -> Pack:
        """A sound image that shares the glTF texture is left alone if the new one can lie alike."""

        def tiling(fields: Sequence[str]) -> Tiling | None:
            return tiling_of(port for f in fields for port in ports_of(shader, self.need, f))

        own = tuple(field for field in pack if field in self.fields & varying)
        partners = tuple(field for field in pack if field in varying - self.fields)
        # With its Alpha output no longer in use, Cycles would darken the image's colour by it.
        lookups = (_lookups(shader, self.need, fields) for fields in (own, partners))
        is_tied = "alpha" in own and bool(set.intersection(*lookups))
        if not ANISOTROPY.intersection(pack) and (together := tiling(own + partners)):
            return Pack(own + partners if is_tied else own, together)
        if (theirs := tiling(partners)) is None:
            return Pack(own + partners if _lookups(shader, self.need, partners) else own)
        placement = theirs.placement
        lies_apart = placement.mapping or placement.uv_map or placement.interpolation == "Closest"
        if new_uvs or is_tied or lies_apart:
            return Pack(own + partners, least_size=max(theirs.size))
        return Pack(own, least_size=max(theirs.size), extension=placement.extension)

    def _tangent_source(self, shader: Shader, varying: set[str]) -> Placement | None:
        """Where a flat base normal map must lie, if the material needs one for its tangents."""
        needs = self.need.flat_normal or "clearcoat_normal" in self.fields & varying
        needs |= any(means["anisotropy"].any() for means in self._means.values())
        has = (
            "normal" in varying
            if "normal" in self.fields
            else _lookups(shader, self.need, ["normal"])
        )
        if not needs or has or self.need.is_group:  # the group's export hook sees to it
            return None
        coat = tiling_of(ports_of(shader, self.need, "clearcoat_normal"))
        return Placement(coat.placement.uv_map if coat else "")

    def constant_groups(self, sites: Sequence[Site]) -> list[list[Site]]:
        """The sites, split by the values of the fields that get no texture."""
        groups = defaultdict(list)
        for site in sites:
            constants = self._constants(site).values()
            key = np.concatenate([np.zeros(1), *constants]) ** 0.5
            groups[(key * 200).round().tobytes(), site.on_bake_uv, site.had_uvs].append(site)
        return list(groups.values())

    def _packs_for(self, had_uvs: bool) -> list[Pack]:
        """Without UVs an image shows one texel, and is a constant."""
        return [pack for pack in self.packs if had_uvs or not pack.tiling]

    def _constants(self, site: Site) -> dict[str, np.ndarray]:
        packs = self._packs_for(site.had_uvs)
        textured = {field for pack in packs for field in pack.fields}
        return {f: self._means[site][f] for f in PROPERTIES if f in self.fields - textured}

    def dress(self, sites: Sequence[Site], is_only: bool) -> int:
        """Notes that these sites get one material, and returns its index in `wearers`."""
        first = sites[0]
        fits_all = is_only and self._is_anywhere and not self.baked_fields
        everywhere = fits_all or any(site.is_outside_slots for site in sites)
        self.wearers.append(
            Wearers(
                objects=tuple(sorted({name for site in sites for name in site.wearers})),
                everywhere=everywhere and not any(other.everywhere for other in self.wearers),
                constants=self._constants(first),
                on_bake_uv=first.on_bake_uv,
                had_uvs=first.had_uvs,
            )
        )
        return len(self.wearers) - 1

    def keep(self, pack: Pack, index: int | None, rung: Rung) -> None:
        """Takes the finished texture of a pack."""
        assert rung.texels is not None
        on_bake_uv = index is not None and self.wearers[index].on_bake_uv
        placement = Placement(BAKE_UV if on_bake_uv else "", extension=pack.extension)
        rows = [PROPERTIES[field] for field in pack.fields]
        texture = Texture(
            f"{_as_file_name(self._short_name)} {' '.join(row.label for row in rows)}",
            rung.size,
            any(row.is_color for row in rows),
            pack.tiling.placement if pack.tiling else placement,
            rung.png,
        )
        self.textures[pack, index] = texture, dict(rung.texels.scales)

    def recipes(self, layouts: Sequence[Layout], tangents: bool) -> Iterator[Recipe]:
        for index, wearers in enumerate(self.wearers):
            values = {field: Held(value) for field, value in wearers.constants.items()}
            for pack in self._packs_for(wearers.had_uvs):
                texture, factors = self.textures[pack, None if pack.tiling else index]
                for field in pack.fields:
                    values[field] = Held(np.atleast_1d(factors[field]), texture, self.is_cutout)
            if self._flat_normal_on and not tangents and (wearers.had_uvs or wearers.on_bake_uv):
                values["normal"] = Held(np.ones(1), self._flat_normal(values))
            label = "glTF" if len(self.wearers) == 1 or not wearers.objects else wearers.objects[0]
            yield Recipe(
                original=self.name,
                name=f"{self._short_name} ({label})",
                node=self.need.node,
                stands_alone=self.need.stands_alone,
                drops_displacement=self._has_displacement and "normal" in self.fields,
                feeds=tuple(filter(self._changes, feeds_for(self.need, values, self._is_glass))),
                objects=wearers.objects,
                everywhere=wearers.everywhere,
                layouts=tuple(
                    x for x in layouts if wearers.on_bake_uv and x.object in wearers.objects
                ),
                thickness=self.need.thickness,
                tangent_uv_map="" if tangents else None,
            )

    def _changes(self, feed: Feed) -> bool:
        typed = self._typed.get(feed.socket)
        return (
            bool(feed.texture)
            or typed is None
            or not np.allclose(typed.ravel(), feed.value, 0, 1e-5)
        )

    def _flat_normal(self, values: dict[str, Held]) -> Texture:
        assert self._flat_normal_on is not None
        placement = self._flat_normal_on
        for field in ("clearcoat_normal", "anisotropy"):
            if field in values and (texture := values[field].texture):
                placement = replace(placement, uv_map=texture.placement.uv_map)
        return Texture("Flat Normal", (1, 1), False, placement, png_bytes(FLAT[..., None]))


def _typed_values(shader: Shader, need: Need) -> dict[str, np.ndarray]:
    """Of the unlinked inputs of the shader that is to be rewired."""
    places = (leaf.place for leaf in shader.leaves if leaf.place and leaf.place.names == need.node)
    sockets = (port.socket for place in places for port in place.inputs())
    return {socket.name: column(socket.default_value) for socket in sockets if not socket.is_linked}


def _as_file_name(name: str) -> str:
    """The exporter names image files after their images, and cuts them at a dot."""
    return re.sub(r"[^\w -]", "_", name)[:24]


def _may_vary(shader: Shader, need: Need, field: str) -> bool:
    """Whether a procedural pattern feeds the field."""
    outputs = upstream(*ports_of(shader, need, field), past_images=False)
    kinds = {output.place.kind for output in outputs if varies_over_surface(output)}
    return field != "ior" and any(kind.startswith("Tex") and kind != "TexImage" for kind in kinds)


def _lookups(shader: Shader, need: Need, fields: Sequence[str]) -> set[Place]:
    """The image nodes that feed these fields."""
    ports = (port for field in fields for port in ports_of(shader, need, field))
    return {output.place for output in upstream(*ports) if output.place.kind == "TexImage"}
