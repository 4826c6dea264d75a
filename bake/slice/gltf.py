"""Slices of the materials of a .glb or .gltf file, or of typed glTF values."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ...brdf.parameters import Parameters, typical_point
from ...gltf import materials
from ...gltf.document import load
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...progress import Progress
from ..environment.panorama import panorama_named
from ..lighting import sky
from ..options import SliceOptions
from .pictures import POINTS, SlicedMaterial, require_materials, write_slices


def bake(
    source: Path | dict[str, Any], folder: Path, options: SliceOptions, progress: Progress
) -> list[Path]:
    panorama = panorama_named(options.environment, sky.HEIGHT) if options.environment else None
    if isinstance(source, Path):
        return write_slices(_read(source, options.materials, progress), folder, options, panorama)
    return write_slices([SlicedMaterial("", Parameters.of(**source))], folder, options, panorama)


def _read(
    path: Path, names: Collection[str] | None, progress: Progress
) -> Iterator[SlicedMaterial]:
    """Each material is read on the largest surface that has it."""
    document = load(path)
    largest: dict[materials.Material, Instance] = {}
    surfaces = {instance.primitive: instance for instance in instances(document)}.values()
    for instance in sorted(surfaces, key=lambda instance: instance.areas().sum()):
        if instance.areas().any():
            for index in (instance.primitive.material, *instance.primitive.variants):
                largest[materials.read(document, index)] = instance
    require_materials(names, {material.name for material in largest})
    chosen = [material for material in largest if names is None or material.name in names]
    for done, material in enumerate(sorted(chosen, key=lambda material: material.name)):
        progress(done / len(chosen), f"Slicing {material.name}")
        parameters = material.at(scatter(largest[material], POINTS))
        point = typical_point(parameters)
        yield SlicedMaterial(material.name, parameters.take(slice(point, point + 1)))
