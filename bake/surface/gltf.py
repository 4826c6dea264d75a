"""The surface bake of a .glb or .gltf file."""

import math
import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...brdf.algebra import vector
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf import materials, schema
from ...gltf.document import Document, load
from ...gltf.nodes import Hierarchy
from ...gltf.scene import Instance, instances
from ...gltf.surface import Points
from ...progress import Progress
from .baker import Baker, Subject, require_objects
from .lights import Beacon, Light, Rig, rig
from .maps import Reader
from .options import SurfaceOptions
from .shading import Viewing

_MAX_THREADS = 4
"""More would only queue for the interpreter between numpy's calls."""

_LIGHTS = "KHR_lights_punctual"


def bake(path: Path, folder: Path, options: SurfaceOptions, progress: Progress) -> list[Path]:
    document = load(path)
    subjects = _subjects(document, options)
    viewing = Viewing(options, _rig(document) if options.mode == "scene" else None)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        return Baker(options, viewing, spread=pool.map).write(subjects, folder, progress)
    finally:
        pool.shutdown(cancel_futures=True)


def _subjects(document: Document, options: SurfaceOptions) -> list[Subject]:
    """One for each node. Choosing a node chooses those below it."""
    nodes = defaultdict(list)
    for instance in instances(document, all_scenes=False):
        if instance.primitive.area_vectors.any():
            nodes[instance.node].append(instance)
    names = {node: _name(document, parts[0]) for node, parts in nodes.items()}
    families = {node: {names[node], *parts[0].names} for node, parts in nodes.items()}
    require_objects(options.objects, set().union(*families.values()))
    if options.uv is not None and not options.uv.isdecimal():
        raise BrdfError(f"a glTF file's UV sets have numbers from 0, not the name {options.uv!r}")

    subjects = []
    for node, parts in nodes.items():
        if options.objects and families[node].isdisjoint(options.objects):
            continue
        first = parts[: len({part.primitive for part in parts})]
        if len(first) < len(parts):
            warnings.warn(f'"{names[node]}" is baked at the first of its instances', stacklevel=2)
        if solid := [part for part in first if part.areas().any()]:
            uv_set = int(options.uv or 0)
            if uv_set and not all(part.primitive.has(f"TEXCOORD_{uv_set}") for part in solid):
                raise BrdfError(f'"{names[node]}" has no UV map {uv_set}')
            subjects.append(Subject(names[node], solid, uv_set, partial(_reader, document)))
    return subjects


def _name(document: Document, instance: Instance) -> str:
    mesh = document.json["nodes"][instance.node]["mesh"]
    return (
        instance.names[0]
        or document.get("meshes", int(mesh)).get("name")
        or f"Node_{instance.node}"
    )


def _reader(document: Document, instance: Instance) -> Reader:
    material = materials.read(document, instance.primitive.material)
    # These are decoded before the threads start, and stay out of the cache's reach until they end.
    held = [texture.texels() for texture in material.textures.values()]
    material.at(Points(instance, np.zeros(1, np.intp), np.eye(3, 1)))

    def read(points: Points, _held: Any = held) -> Iterator[tuple[slice, Points, Parameters]]:
        yield slice(None), points, material.at(points)

    return read


def _rig(document: Document) -> Rig:
    """The first camera of the scene, and its lights in the file's own lux and candela."""
    hierarchy, camera, lights = Hierarchy(document), None, []
    where = f"{document.path.name}: {_LIGHTS}"
    declared = schema.extension(document.member("extensions", dict, {}), _LIGHTS, where)
    kinds = schema.member(declared, "lights", list[dict], [], where)
    for index in hierarchy.shown(all_scenes=False):
        node, matrix = hierarchy.nodes[index], hierarchy.matrices[index]
        if node.camera is not None and camera is None:
            camera = Beacon(
                matrix, document.get("cameras", node.camera).get("type") == "orthographic"
            )
        placed = schema.extension(node.extensions, _LIGHTS, where)
        if (kind := schema.member(placed, "light", int, None, where)) is not None:
            if kind >= len(kinds):
                raise document.error(f"lights[{kind}] is used but does not exist")
            lights.append(_light(kinds[kind], matrix, where))
    return rig(camera, lights)


def _light(body: dict[str, Any], matrix: np.ndarray, where: str) -> Light:
    kind = schema.member(body, "type", str, "", where)
    color = schema.sized(schema.member(body, "color", list[float], None, where), (1.0,) * 3, where)
    intensity = vector(*color) * schema.member(body, "intensity", float, 1.0, where)
    spot = schema.member(body, "spot", dict, {}, where)
    outer = schema.member(spot, "outerConeAngle", float, math.pi / 4, where)
    inner = schema.member(spot, "innerConeAngle", float, 0.0, where)
    cone = (math.cos(outer), math.cos(inner)) if kind == "spot" else None
    reach = schema.member(body, "range", float, math.inf, where)
    return Light(matrix, kind == "directional", intensity, cone, range=reach)
