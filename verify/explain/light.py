"""Findings on a file's light: lamps that it lacks or changes, their units, and unlit metal."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ...engines import engine_of
from ...gltf import materials
from ...gltf.document import Document
from ...gltf.lights import Light, lights_of
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...probe.scene.inventory import Inventory, Lamp
from ..result import Finding
from .codes import finding, listed

_LUMENS_PER_WATT = 683
"""By which the exporter's Standard lighting mode multiplies. Unitless leaves it out."""
_SAME = 0.05
"""Two intensities that differ by less than this share look the same."""
_WHITE = 40
"""In lux. At an exposure of 1, this much makes a mid grey more than twice as bright as white."""
_PHYSICAL_CAMERAS = ("filament",)
"""These targets expose for daylight by default."""
_WITH_ENVIRONMENT = ("gltf", "model-viewer")
"""These are viewers that bring an environment of their own."""
_POINTS = 16


def light_findings(
    document: Document, target: str, inventory: Inventory | None = None, asked: bool = False
) -> Iterator[Finding]:
    """`asked` says that the exporter was told to write lamps, even if it wrote none."""
    lights = lights_of(document)
    if inventory and (lights or asked):
        yield from _lamp_findings(document, lights, inventory)
    if lights or asked or target not in _WITH_ENVIRONMENT:
        drawn = [instance for instance in instances(document, all_scenes=False) if instance.area]
        if drawn and target not in _PHYSICAL_CAMERAS:
            yield from _unit_findings(lights, drawn)
        yield from _metal_findings(document, drawn, target)


def _lamp_findings(
    document: Document, lights: Sequence[Light], inventory: Inventory
) -> Iterator[Finding]:
    nodes = {node.get("name") for node in document.json.get("nodes", ())}
    written = {light.name: light for light in lights}
    lamps = {
        obj.name: obj.lamp
        for obj in inventory.objects.values()
        if obj.lamp and obj.name in nodes and not obj.is_hidden and any(obj.lamp.intensity)
    }
    if dropped := tuple(sorted(lamps.keys() - written.keys())):
        why = ": glTF has no area lamp" * all(lamps[name].kind == "AREA" for name in dropped)
        message = f"the light of {listed(dropped)} is missing from the file{why}."
        yield finding("LAMP_DROPPED", "warning", message, objects=dropped)

    pairs = {name: (lamp, written[name]) for name, lamp in lamps.items() if name in written}
    unit = min((_LUMENS_PER_WATT, 1), key=lambda unit: _misfit(pairs.values(), unit))
    for name, (lamp, light) in sorted(pairs.items()):
        if problem := _change(lamp, light.intensity / unit):
            yield finding("LAMP_CHANGED", "warning", f'"{name}" {problem}.', objects=(name,))


def _misfit(pairs: Collection[tuple[Lamp, Light]], unit: float) -> float:
    """The file does not say which lighting mode wrote it, so the nearest is taken."""
    ratios = [light.intensity.max() / (unit * max(lamp.intensity)) for lamp, light in pairs]
    return float(np.abs(np.log(np.maximum(ratios, 1e-9))).sum())


def _change(lamp: Lamp, written: np.ndarray) -> str:
    own = np.array(lamp.intensity)
    if not lamp.is_plain:
        return "is driven by nodes, of which the file holds at most one number"
    if abs((ratio := written.max() / own.max()) - 1) > _SAME:
        return f"is {ratio:.3g} times as strong in the file as in Cycles"
    return "has another colour in the file" * bool(np.abs(written - own).max() > _SAME * own.max())


def _unit_findings(lights: Sequence[Light], drawn: Sequence[Instance]) -> Iterator[Finding]:
    centres = np.array([instance.centre for instance in drawn]).T
    lux = {light.name: float(np.median(light.illuminance(centres))) for light in lights}
    if names := tuple(sorted(name for name, value in lux.items() if value > _WHITE)):
        message = (
            f"the model gets up to {max(lux.values()):,.0f} lux from {listed(names)}. "
            "At a viewer's usual exposure, about 3 lux is white."
        )
        yield finding("LAMP_UNITS", "warning", message, objects=names)


def _metal_findings(
    document: Document, drawn: Sequence[Instance], target: str
) -> Iterator[Finding]:
    def is_metal(index: Any, instance: Instance) -> bool:
        p = materials.read(document, index).at(scatter(instance, _POINTS))
        return not p.unlit and bool(np.mean(p.metallic) > 0.5)

    users = {one.primitive.material: one for one in drawn if one.primitive.material is not None}
    metals = {index for index, instance in users.items() if is_metal(index, instance)}
    if names := sorted({materials.read(document, index).name for index in metals}):
        where = (
            "under lamps alone" if target in _WITH_ENVIRONMENT else f"in {engine_of(target).label}"
        )
        message = f"{where}, the metal of {listed(names)} is black until there is an environment."
        objects = tuple(sorted({one.name for one in drawn if one.primitive.material in metals}))
        yield finding("METAL_UNLIT", "note", message, objects=objects)
