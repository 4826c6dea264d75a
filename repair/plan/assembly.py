"""Writes the plans of all materials down as edits to the file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ...brdf.parameters import DIRECTIONS, Parameters
from ...engines.cutouts import overlaps_itself
from ...engines.loader import VOLUME, fields_of, uses
from ...gltf.document import Document
from ...gltf.encoding import FLAT, texel_codes
from ...gltf.properties import PROPERTIES
from ...gltf.textures import Sampler, plane_of
from ...gltf.thickness import thickness_of
from ...imaging.formats import PNG, encode
from ...imaging.mipmaps import is_cutout
from ...probe.meaning.volume import nearest_volume
from ...verify.defects import AlphaMode
from ..edits import Animation, Image, MaterialEdit, Plan, SurfaceEdit, TextureInfo, Value
from ..textures.files import Candidate, TextureFile
from ..textures.packing import pack_of
from .maps import Factor, factors
from .material import MaterialPlan
from .meshes import Meshes, Use
from .parts import Copy, Part
from .permissions import Permissions
from .requirements import Requirements


def assemble(
    document: Document,
    plans: Sequence[MaterialPlan],
    permissions: Permissions,
    animate: Callable[[MaterialPlan, Part, Copy], Animation | None],
) -> Plan:
    candidates = (some.texture for plan in plans for some in plan.all_maps if some.texture)
    images = {candidate.file: _image(candidate) for candidate in candidates}
    plans = [plan for plan in plans if plan.fields or plan.problem.required.has_settings]
    meshes = Meshes(document, plans, permissions)
    edits: dict[Use, dict[int | None, MaterialEdit]] = defaultdict(dict)
    objects: dict[Use, tuple[str, ...]] = {}
    for plan in plans:
        textures = {
            name: TextureInfo(
                _source(some.texture.file, images[some.texture.file]),
                meshes.tex_coord(some.layout),
                some.layout.transform,
                some.layout.sampler,
            )
            for some in plan.maps
            if some.texture and some.layout
            for name in some.fields
        }
        made, namesakes = dict[Hashable, MaterialEdit](), Counter[int | None]()
        for part in plan.problem.parts:
            volume = _volume(part, plan.problem.required)
            for copy in part.copies:
                own = factors(part, copy, sorted(plan.fields), plan.maps) | volume
                animation = animate(plan, part, copy)
                if animation and animation.emissive_strength:
                    own["emissive_strength"] = animation.emissive_strength
                own |= _compensated_strength(own, plan.problem.required)
                keyed = (k.values.ravel() for k in animation.channels.values()) if animation else ()
                key = part.stock.index, _rounded(*own.values(), *keyed)
                if key not in made:
                    values = {
                        name: Value(factor, textures.get(name)) for name, factor in own.items()
                    }
                    edit = _edit(plan, part, copy, values, namesakes[part.stock.index] > 0)
                    made[key] = replace(edit, animation=animation)
                    namesakes[part.stock.index] += 1
                use = copy.node, part.instance.primitive.address
                edits[use][part.stock.index], objects[use] = made[key], copy.objects

    surfaces = (SurfaceEdit(*use, objects[use], edits[use], meshes.edits[use]) for use in edits)
    replaced = {t.index: image for t, image in images.items() if t.index is not None and image}
    return Plan(tuple(surfaces), replaced)


def _source(texture: TextureFile, image: Image | None) -> Image | int:
    """An image of the export keeps its place, even if it is encoded anew."""
    if texture.index is not None:
        return texture.index
    assert image
    return image


def _image(candidate: Candidate) -> Image | None:
    """None for an image of the export that stays as it is."""
    if candidate.format is None:
        return candidate.file.file
    return Image(candidate.file.name, candidate.data, candidate.format.mime_type, candidate.size)


def _volume(part: Part, required: Requirements) -> dict[str, Factor]:
    if required.fold and "thickness" in required.fold.lost and uses(part.stock, VOLUME):
        return {name: PROPERTIES[name].default for name in fields_of(VOLUME)}
    return (nearest_volume(part.measured.sample) or {"thickness": 0.0}) if required.volume else {}


def _compensated_strength(own: dict[str, Factor], required: Requirements) -> dict[str, Factor]:
    """Emission is planned as one colour, so its strength is known only now."""
    if "emissive_strength" not in own:
        return {}
    p = Parameters.of(emissive_strength=own["emissive_strength"])
    return {"emissive_strength": required.engine.compensate(p, p).emissive_strength.item()}


def _rounded(*values: Factor | np.ndarray) -> bytes:
    """Copies whose factors nobody could tell apart get one material."""
    return np.rint(300 * np.sqrt(np.abs(np.hstack([0, *values])))).tobytes()


def _edit(
    plan: MaterialPlan, part: Part, copy: Copy, values: dict[str, Value], is_copy: bool
) -> MaterialEdit:
    required = plan.problem.required
    if (uv_set := _lacks_tangent_space(plan, part, values)) is not None:
        values["normal"] = Value(1.0, TextureInfo(_flat_normal_map(), uv_set))
    alpha_mode = _alpha_mode(plan, values)
    if required.engine.shares_lookup:
        values |= _lookup_carrier(part, values)
    # A viewer would tint the light again at the far side of a double-sided body.
    is_solid = (
        "thickness" in values
        and values["thickness"].factor
        and thickness_of(part.instance).is_solid
    )
    label = f" ({copy.objects[0] if copy.objects else copy.node})" if is_copy else ""
    return MaterialEdit(
        original=plan.name,
        name=(
            part.stock.name if part.stock.index is not None else plan.problem.shader.material.name
        )
        + label,
        base=part.stock.index,
        values=values,
        is_fitted=required.is_fitted,
        alpha_mode=alpha_mode,
        double_sided=False if is_solid else required.double_sided,
        unlit=required.is_unlit if required.is_fitted else None,
    )


def _alpha_mode(plan: MaterialPlan, values: dict[str, Value]) -> AlphaMode | None:
    if "alpha" not in values:
        return plan.problem.required.alpha_mode
    if plan.problem.required.is_fading:
        return "MASK" if plan.problem.required.pattern else "BLEND"
    if not values["alpha"].texture and np.all(np.array(values["alpha"].factor) > 0.998):
        return "OPAQUE"
    if plan.alpha_mode:
        return plan.alpha_mode
    textures = (some.texture for some in plan.maps if some.texture and "alpha" in some.fields)
    is_stacked = any(is_cutout(plane_of(t.codes, "A")) for t in textures) and any(
        overlaps_itself(part.instance.primitive) for part in plan.problem.parts
    )
    return "MASK" if is_stacked or plan.problem.forecast.is_cutout else "BLEND"


def _lacks_tangent_space(plan: MaterialPlan, part: Part, values: dict[str, Value]) -> int | None:
    """The UV set from which a viewer should make tangents, if it needs some and has no cause to."""
    primitive = part.instance.primitive
    sets = {name: t.tex_coord for name, t in part.stock.textures.items() if name not in values}
    sets |= {name: value.texture.tex_coord for name, value in values.items() if value.texture}
    # Such a target gets tangents, but three.js uses them for a coat only beside a base normal map.
    if plan.problem.required.engine.needs_tangents and "normal" not in sets:
        return sets.get("clearcoat_normal")
    if "normal" in sets or primitive.has("TANGENT"):
        return None
    is_stretched = plan.problem.forecast.is_on("anisotropy") and primitive.has("TEXCOORD_0")
    return next((sets[name] for name in DIRECTIONS if name in sets), 0 if is_stretched else None)


def _lookup_carrier(part: Part, values: dict[str, Value]) -> dict[str, Value]:
    """A white base colour map, if the target takes all maps' sampler from one and there is none."""
    pack = pack_of("base_color")
    texture = next((value.texture for value in values.values() if value.texture), None)
    is_mapped = values[pack[0]].texture if pack[0] in values else pack[0] in part.stock.textures
    if is_mapped or texture is None or texture.sampler == Sampler():
        return {}
    factors = {f: values[f].factor if f in values else part.stock.factor(f) for f in pack}
    return {
        name: Value(factor, replace(texture, image=_white())) for name, factor in factors.items()
    }


@cache
def _white() -> Image:
    return Image("White", encode(np.full((1, 1, 1), 255, np.uint8), PNG), PNG.mime_type, (1, 1))


@cache
def _flat_normal_map() -> Image:
    codes = texel_codes(FLAT.T[None], is_color=False)
    return Image("Flat Normal", encode(codes, PNG), PNG.mime_type, (1, 1))
