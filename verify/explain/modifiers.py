"""What a file lacks because the exporter did not apply the modifiers that the artist sees."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...gltf.document import Document
from ...gltf.scene import Instance
from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import DEFAULT_COLOR, DEFAULT_UV
from ...probe.scene.inventory import Inventory
from ...probe.scene.modifiers import ModifierEffect, Outline
from ..result import Finding, Severity
from .codes import finding, listed

_NOTICEABLE = 0.004  # of an object's surface: two of the points at which it is compared
_PLAIN = 0.02
_SHRINKAGE = 0.3  # the share of its area that simplifying may take from a mesh


@dataclass(frozen=True)
class UnappliedModifiers:
    """Objects go by `name_full`."""

    effects: Mapping[str, ModifierEffect] = field(default_factory=dict)
    """Of the objects that the file holds without their modifiers."""
    scatterers: tuple[str, ...] = ()
    """The objects whose modifiers make instances that the file lacks."""
    shape_keys: tuple[str, ...] = ()
    """The objects that Apply Modifiers would export without their shape keys."""
    are_in_file: bool = False
    """The file shows that it was exported with Apply Modifiers."""

    @property
    def export_options(self) -> dict[str, bool]:
        """What to turn on in the exporter to mend all this. Empty if nothing is lost."""
        options = {"export_apply": True} if self.effects else {}
        return (
            options | {"export_apply": True, "export_gn_mesh": True} if self.scatterers else options
        )

    @property
    def can_be_applied(self) -> bool:
        return not self.shape_keys

    def findings(self) -> Iterator[Finding]:
        """Those about the file as a whole."""
        plain = {name for name, effect in self.effects.items() if effect.reshaped > _PLAIN}
        slight = {name for name, effect in self.effects.items() if effect.moved > _NOTICEABLE}
        if plain:
            what = "the shape that modifiers give {} is missing from the file"
            yield self._finding("MODIFIER_SHAPE", "error", what, plain)
        if slight - plain:
            what = "modifiers change the shape of {} a little, and the file lacks that"
            yield self._finding("MODIFIER_SHAPE", "warning", what, slight - plain)
        if self.scatterers:
            what = "the instances that modifiers scatter on {} are missing from the file"
            yield self._finding("MODIFIER_INSTANCES", "error", what, self.scatterers)
        yield from self._surface_findings(None, self.effects)

    def findings_on(
        self, shader: ShaderGraph, wearers: Iterable[str], unmeasured: Iterable[str]
    ) -> Iterator[Finding]:
        """Changed attributes count only on `unmeasured` objects. Elsewhere the loss is known."""
        yield from self._surface_findings(shader.name, wearers)
        for name, objects in self.changed_attributes(shader, unmeasured).items():
            yield self._finding("MODIFIER_LOOK", "error", attribute_phrase(name), objects)

    def changed_attributes(
        self, shader: ShaderGraph, objects: Iterable[str]
    ) -> dict[str, set[str]]:
        """Each attribute that the shader reads, with the objects whose modifiers set it."""
        found = defaultdict(set)
        for obj in self.effects.keys() & set(objects):
            for name in shader.attributes & self.effects[obj].attributes:
                found[name].add(obj)
        return dict(sorted(found.items()))

    def _surface_findings(self, material: str | None, objects: Iterable[str]) -> Iterator[Finding]:
        effects = {name: self.effects[name] for name in self.effects.keys() & set(objects)}
        pairs = {pair for effect in effects.values() for pair in effect.materials}
        for pair in sorted((pair for pair in pairs if pair[0] == material), key=str):
            shown = f'the material "{pair[1]}"' if pair[1] else "faces without a material"
            changed = [name for name, effect in effects.items() if pair in effect.materials]
            what = "a modifier gives {} " + _literal(shown) + ", which the file lacks"
            yield self._finding("MODIFIER_LOOK", "error", what, changed)
        if smoothed := [name for name, effect in effects.items() if material in effect.smoothed]:
            what = "a modifier sets the smooth shading of {}, which the file lacks"
            yield self._finding("MODIFIER_LOOK", "error", what, smoothed)

    def _finding(self, code: str, severity: Severity, what: str, objects: Iterable[str]) -> Finding:
        names = tuple(sorted(objects))
        message = what.format(listed(names)) + "."
        if self.shape_keys:
            message += f" Apply Modifiers would cost the shape keys of {listed(self.shape_keys)}."
        return finding(code, severity, message, objects=names, fixable=self.can_be_applied)


def attribute_phrase(name: str) -> str:
    """With a place for the objects' names."""
    what = {DEFAULT_UV: "the UV map", DEFAULT_COLOR: "the colour attribute"}.get(name, f'"{name}"')
    return f"a modifier sets {_literal(what)} on {{}}, and the exporter does not apply it"


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def find_unapplied(
    document: Document,
    placed: Callable[[], Sequence[Instance]],
    inventory: Inventory,
    effects_of: Callable[[Iterable[str]], Mapping[str, ModifierEffect]],
    applied: bool | None,
    only: Collection[str] | None = None,
    in_place: Collection[str] = (),
) -> UnappliedModifiers:
    """`applied` is the export's Apply Modifiers, or None if only the file itself can tell.

    `only` limits the search to some objects. Those `in_place` lie where their modifiers put them.
    """
    nodes = document.json.get("nodes", ())
    in_file = {node.get("name") for node in nodes}
    if applied is None:  # an optimiser may have dropped the names
        in_file |= {name for instance in placed() for name in instance.names}
    modified = {n: o for n, o in inventory.objects.items() if o.modifiers and o.name in in_file}
    keyed = [
        n for n, o in modified.items() if o.has_shape_keys and set(o.modifiers) != {"ARMATURE"}
    ]
    modified = {name: obj for name, obj in modified.items() if only is None or name in only}
    if not any(obj.scatters or (obj.shown_modifiers and not applied) for obj in modified.values()):
        return UnappliedModifiers()

    instanced = {
        i for i, node in enumerate(nodes) if "EXT_mesh_gpu_instancing" in node.get("extensions", ())
    }
    own, carriers = defaultdict(list), set()
    for instance in placed():
        name, *ancestors = instance.names
        own[name].append(instance)
        if instance.node in instanced:
            carriers.add(name)
        carriers.update(set(ancestors) - _ancestors(name, inventory))

    known = effects_of(() if applied else modified)
    changed = {name: effect for name, effect in known.items() if _loses_anything(effect)}
    effects = {
        name: effect
        for name, effect in changed.items()
        if applied is False
        or _is_bare(own[modified[name].name], effect, document, name in in_place)
    }
    scatterers = [n for n, obj in modified.items() if obj.scatters and obj.name not in carriers]
    has_morphs = any("weights" in mesh for mesh in document.json.get("meshes", ()))
    return UnappliedModifiers(
        effects,
        tuple(scatterers),
        tuple(keyed if has_morphs else ()),
        are_in_file=len(effects) < len(changed) / 2,
    )


def _ancestors(node_name: str, inventory: Inventory) -> set[str]:
    """The short names of the parents of the object that a node is named after, if there is one."""
    found, obj = set(), inventory.objects.get(node_name)
    while obj and obj.parent:
        obj = inventory.objects[obj.parent]
        found.add(obj.name)
    return found


def _loses_anything(effect: ModifierEffect) -> bool:
    changes = effect.materials or effect.attributes or effect.smoothed
    return bool(changes) or effect.moved > _NOTICEABLE


def _is_bare(
    copies: list[Instance], effect: ModifierEffect, document: Document, is_in_place: bool
) -> bool:
    """Whether the file's copies of an object are more like it without its modifiers."""
    if not copies:
        return not effect.bare.triangles
    parts = [part for part in copies if part.node == copies[0].node]
    held = Outline.of(parts)
    is_intact = held.triangles == effect.bare.triangles
    if any(part.gap for part in parts) and not is_intact:  # simplified, so only its area tells
        return (
            abs(held.area - effect.bare.area)
            < abs(held.area - effect.modified.area) - _SHRINKAGE * held.area
        )
    lead = held.distance(effect.modified) - held.distance(effect.bare)
    if abs(lead) > 1e-4:
        return lead > 0
    if effect.moved > _NOTICEABLE:  # moved or turned as a whole, which no outline shows
        return not is_in_place
    indices = {part.primitive.material for part in parts}
    names = {document.get("materials", index).get("name") for index in indices if index is not None}
    return not effect.materials or any(shown not in names for _, shown in effect.materials)
