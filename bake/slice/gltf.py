"""Slices of the materials of a .glb or .gltf file."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ...brdf.parameters import typical_point
from ...gltf import materials
from ...gltf.document import load
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ...progress import Progress
from .pictures import POINTS, SliceOptions, Subject, require_materials, write_slices


def bake(
    path: Path,
    folder: Path,
    names: Collection[str] | None,
    options: SliceOptions,
    progress: Progress,
) -> list[Path]:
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

    def subjects() -> Iterator[Subject]:
        for done, material in enumerate(sorted(chosen, key=lambda material: material.name)):
            progress(done / len(chosen), f"Slicing {material.name}")
            parameters = material.at(scatter(largest[material], POINTS))
            point = typical_point(parameters)
            yield Subject(material.name, parameters.take(slice(point, point + 1)))

    return write_slices(subjects(), folder, options)
