"""The surface bake of a .glb or .gltf file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...brdf.algebra import vector
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf import materials
from ...gltf.document import Document, load
from ...gltf.lights import Light, lights_of
from ...gltf.nodes import Hierarchy
from ...gltf.primitive import Primitive
from ...gltf.scene import Instance, instances
from ...gltf.surface import Points, scatter
from ...imaging.raster import BATCH
from ...progress import Progress
from ..environment.panorama import panorama_named
from ..lighting import sky
from ..lighting.lamps import RoundLamp
from ..options import STUDIO, SurfaceOptions
from .baker import Baker
from .objects import (
    FEW_POINTS,
    BakedObject,
    BakedPart,
    Reader,
    is_mostly_clear,
    joined,
    require_objects,
)
from .shading import SceneCamera, Viewing, in_scene, is_lit, require_light


def bake(path: Path, output: Path, options: SurfaceOptions, progress: Progress) -> list[Path]:
    document = load(path)
    nodes: dict[int, dict[Primitive, list[Instance]]] = defaultdict(partial(defaultdict, list))
    for instance in instances(document, all_scenes=False):
        if instance.areas().any():
            nodes[instance.node][instance.primitive].append(instance)

    def parts(node: int) -> list[BakedPart]:
        return [_part(document, joined(copies), is_lit(options)) for copies in nodes[node].values()]

    firsts = [next(iter(primitives.values()))[0] for primitives in nodes.values()]
    objects = [
        _object(name, parts(node), options) for name, node in _chosen(document, firsts, options)
    ]
    environment = options.environment or (STUDIO if options.mode == "environment" else "")
    if not is_lit(options):
        return Baker(Viewing(options)).write(objects, output, progress)
    skies = [sky.Sky(panorama_named(environment, sky.HEIGHT))] if environment else []
    viewing = Viewing(options, skies)
    if options.mode == "scene":
        lamps, every = map(_lamp, lights_of(document)), [p for node in nodes for p in parts(node)]
        viewing = in_scene(viewing, _camera(document), list(lamps), every)
        require_light(bool(viewing.sources))
    return Baker(viewing, Path(environment).name).write(objects, output, progress)


def _chosen(
    document: Document, firsts: list[Instance], options: SurfaceOptions
) -> Iterator[tuple[str, int]]:
    """The name and number of each node. Choosing a node chooses those below it."""
    families = {first: {_name(document, first), *first.names} for first in firsts}
    require_objects(options.objects, set().union(*families.values()))
    for first, family in families.items():
        if not (options.objects and family.isdisjoint(options.objects)):
            yield _name(document, first), first.node


def _name(document: Document, instance: Instance) -> str:
    mesh = document.json["nodes"][instance.node]["mesh"]
    return (
        instance.names[0]
        or document.get("meshes", int(mesh)).get("name")
        or f"Node_{instance.node}"
    )


def _object(name: str, parts: list[BakedPart], options: SurfaceOptions) -> BakedObject:
    if options.uv is not None and not options.uv.isdecimal():
        raise BrdfError(f"a glTF file's UV sets have numbers from 0, not the name {options.uv!r}")
    uv_set = int(options.uv or 0)
    if uv_set and not all(part.instance.primitive.has(f"TEXCOORD_{uv_set}") for part in parts):
        raise BrdfError(f'"{name}" has no UV map {uv_set}')
    return BakedObject(name, parts, uv_set)


def _part(document: Document, instance: Instance, has_shadows: bool) -> BakedPart:
    material = materials.read(document, instance.primitive.material)
    casts = has_shadows and not is_mostly_clear(material.at(scatter(instance, FEW_POINTS)))
    return BakedPart(instance, partial(_reader, material, instance), material.double_sided, casts)


def _reader(material: materials.Material, instance: Instance) -> Reader:
    # These are decoded before the threads start, and stay out of the cache's reach until they end.
    held = [texture.texels() for texture in material.textures.values()]
    material.at(Points(instance, np.zeros(1, np.intp), np.eye(3, 1)))

    def read(points: Points, _held: Any = held) -> Iterator[tuple[slice, Points, Parameters]]:
        for start in range(0, len(points), BATCH):
            some = points.take(block := slice(start, start + BATCH))
            yield block, some, material.at(some)

    return read


def _camera(document: Document) -> SceneCamera | None:
    """The first of the scene."""
    hierarchy = Hierarchy(document)
    for index in hierarchy.shown(all_scenes=False):
        if (camera := hierarchy.nodes[index].camera) is not None:
            kind = document.get("cameras", camera).get("type")
            return SceneCamera(hierarchy.matrices[index], kind == "orthographic")
    return None


def _lamp(light: Light) -> RoundLamp:
    """In the file's own lux and candela."""
    intensity = vector(*light.intensity)
    return RoundLamp(light.matrix, intensity, light.is_distant, cone=light.cone, range=light.range)
