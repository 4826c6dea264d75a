"""Slices of the materials of a .blend file, beside Cycles' own. It runs in a background Blender."""

import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blendfile import open_blend
from ...brdf.algebra import Vector, vector
from ...brdf.parameters import typical_point
from ...brdf.slices import Pairs
from ...errors import BrdfError
from ...exporter import run as export
from ...exporter.pose import exported_pose
from ...gltf.document import load
from ...gltf.scene import instances
from ...gltf.surface import scatter
from ...probe.cycles.portal import UNIT_QUAD, quads
from ...probe.cycles.standin import StandIn
from ...probe.material.references import require_whole
from ...probe.meaning.fit import nearest_parameters
from ...probe.prober import Prober
from ...probe.query import Query, Sample
from ...probe.scene.owners import Owners
from ...progress import Progress
from ..environment.world import panorama_in_scene
from ..lighting import sky
from ..options import SliceOptions
from .pictures import POINTS, SlicedMaterial, require_materials, write_slices

_GEOMETRY_ONLY = {"export_materials": "PLACEHOLDER", "export_current_frame": True}
_UP = vector(0, 0, 1)


def bake(path: Path, folder: Path, options: SliceOptions, progress: Progress) -> list[Path]:
    progress(0.0, "Reading the materials")
    open_blend(path)
    chosen = _chosen(options.materials)
    panorama = panorama_in_scene(options.environment, sky.HEIGHT) if options.environment else None
    samples, stand_in = _samples(chosen), StandIn()

    def sliced() -> Iterator[SlicedMaterial]:
        for done, material in enumerate(chosen):
            progress((done + 1) / (len(chosen) + 1), f"Slicing {material.name_full}")
            if material.name_full not in samples:
                raise BrdfError(f'Cycles shows no surface for the material "{material.name_full}"')
            yield _sliced(material.name_full, samples[material.name_full], stand_in)

    return write_slices(sliced(), folder, options, panorama)


def _chosen(names: Collection[str] | None) -> list[Any]:
    known = {m.name_full: m for m in bpy.data.materials if not m.is_grease_pencil}
    if names is None:
        slots = (slot for obj in bpy.context.scene.objects for slot in obj.material_slots)
        names = {slot.material.name_full for slot in slots if slot.material} & known.keys()
        require_materials(None, names)
    require_materials(names, known)
    return [known[name] for name in sorted(set(names))]


def _samples(materials: list[Any]) -> dict[str, Sample]:
    """Each material on the largest surface that has it, or else on a square made for it."""
    squares = {quads("Swatch", UNIT_QUAD[None] + (0, 0, i), m) for i, m in enumerate(materials)}
    for square in squares:
        bpy.context.scene.collection.objects.link(square)
    pose = exported_pose(_GEOMETRY_ONLY, bpy.context.scene.frame_current)
    with tempfile.TemporaryDirectory() as folder:
        document = load(export.export_for_checking(Path(folder), _GEOMETRY_ONLY))

    prober, ranks = Prober(), {}
    for material in materials:
        require_whole(prober.shader(material.name_full), prober.inventory)
    owners, swatches = Owners(prober.inventory), {square.name_full for square in squares}
    for instance in instances(document):
        owner, area = owners.of(instance.names), instance.areas().sum()
        if area and not owner.materials.isdisjoint(m.name_full for m in materials):
            shaders = tuple(map(prober.shader, owner.materials))
            query = Query(scatter(instance, POINTS), owner, shaders, varied_views=False)
            ranks[query] = (owner.holders.isdisjoint(swatches), area)
    readings = prober.read(sorted(ranks, key=ranks.__getitem__), pose)
    return {sample.shader.name: sample for reading in readings for sample in reading.samples}


def _sliced(name: str, sample: Sample, stand_in: StandIn) -> SlicedMaterial:
    sample = sample.take(np.array([typical_point(nearest_parameters(sample))]))
    parameters = nearest_parameters(sample)
    closures = [closure.levelled() for closure in sample.closures()]

    def measure(pairs: Pairs) -> Vector:
        radiance = stand_in.reflect(closures, _UP, pairs.light, pairs.view)()
        # glTF's BRDF leaves out both the cosine and the coverage.
        return np.maximum(radiance, 0) / np.maximum(pairs.light[2] * parameters.alpha, 1e-9)

    return SlicedMaterial(name, parameters, measure)
