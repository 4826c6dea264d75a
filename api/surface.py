"""Bakes the BRDF into maps in each object's UV layout."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import worker
from ..bake.surface.options import LAYOUTS, MAPS, MODES, Direction, SurfaceOptions
from ..errors import BrdfError
from ..outputs import staged
from ..progress import Progress, silent
from .arguments import (
    StrPath,
    as_names,
    formulas_named,
    require_choice,
    require_count,
    require_file,
    require_model,
    require_separate,
)

FORMATS = ("exr", "png")
DEFAULT_MAPS = ("specular", "clearcoat")
DEFAULT_SIZE = 1024
DEFAULT_MARGIN = 16
MAX_SIZE = 8192
MAX_MARGIN = 256


def bake_surface(
    source: StrPath,
    output: StrPath,
    *,
    light: Sequence[float] | None = None,
    view: Sequence[float] | None = None,
    mode: str | None = None,
    maps: Iterable[str] = DEFAULT_MAPS,
    objects: Iterable[str] | None = None,
    size: int = DEFAULT_SIZE,
    margin: int = DEFAULT_MARGIN,
    uv: str | int | None = None,
    layout: str = "auto",
    formulas: str = "spec",
    format: str = "exr",
    progress: Progress = silent,
) -> list[Path]:
    """Writes OBJECT_MAP.exr for each object and map, and returns the files written.

    Whatever is left out or laid out afresh is reported through `warnings`.

    Args:
        source: A .blend, whose materials are read from Cycles, or a .glb or .gltf.
        output: The folder, which is created.
        light: Towards the light, in Blender's world axes.
        view: Towards the eye. Without it, the eye looks along each point's normal in directions
            mode, and reflectance is averaged over all views.
        mode: "directions" (the BRDF; the default with a `light`), "reflectance" (the default
            without) or "scene" (radiance from the scene's lights to its camera, unshadowed).
        maps: Any of "specular", "clearcoat", "attenuation", "diffuse" and "brdf", and in
            directions mode "distribution", "visibility" and "fresnel", which also come with
            "clearcoat_" in front.
        objects: Only those with these names. By default, the whole scene.
        size: The maps' width and height.
        margin: How many texels each island grows by.
        uv: The name or number of the UV map. By default the active one, or a glTF file's first.
        layout: "own" keeps the object's UVs even where they overlap, and "fresh" makes a new
            layout and writes it to OBJECT_layout.glb. "auto" does that for unsound UVs only.
        formulas: The formula set.
        format: "exr" or "png".
    """
    source, output = Path(source), Path(output)
    mode = _mode(mode, light is not None, view is not None)
    require_count("size", size, MAX_SIZE)
    require_count("margin", margin, MAX_MARGIN, least=0)
    require_choice("layout", layout, LAYOUTS)
    require_choice("format", format, FORMATS)
    options = SurfaceOptions(
        mode=mode,
        light=_unit("light", light),
        view=_unit("view", view),
        maps=_maps(as_names(maps), mode),
        objects=as_names(objects or ()) or None,
        size=int(size),
        margin=int(margin),
        uv=None if uv is None else str(uv),
        layout=layout,
        formulas=formulas_named(formulas),
        suffix=f".{format}",
    )
    require_file(source)
    require_model(source)

    with staged(output) as scratch:
        if source.suffix.lower() == ".blend":
            job = worker.Job(_bake_blend, source.absolute(), scratch.absolute(), options)
            written = worker.run(job, progress)
        else:
            from ..bake.surface import gltf as surface_gltf

            written = surface_gltf.bake(source, scratch, options, progress)
        paths = [output / file.name for file in written]
        require_separate(paths, [source])
    return paths


def _bake_blend(
    source: Path, folder: Path, options: SurfaceOptions, progress: Progress = silent
) -> list[Path]:
    from ..bake.surface.blend import bake

    return bake(source, folder, options, progress)


def _mode(mode: str | None, has_light: bool, has_view: bool) -> str:
    mode = mode or ("directions" if has_light else "reflectance")
    require_choice("mode", mode, MODES)
    if mode == "directions" and not has_light:
        raise BrdfError("directions mode needs a light direction")
    if mode != "directions" and has_light:
        raise BrdfError(f"{mode} mode takes no light direction")
    if mode == "scene" and has_view:
        raise BrdfError("scene mode takes no view direction: it uses the scene's camera")
    return mode


def _unit(name: str, direction: Sequence[float] | None) -> Direction | None:
    if direction is None:
        return None
    length = math.hypot(*direction)
    if len(direction) != 3 or not 0 < length < math.inf:
        raise BrdfError(f"the {name} direction must be three finite numbers that are not all zero")
    x, y, z = (float(component) / length for component in direction)
    return x, y, z


def _maps(names: tuple[str, ...], mode: str) -> tuple[str, ...]:
    if not names:
        raise BrdfError("choose at least one map")
    for name in names:
        require_choice("map", name, MAPS)
        if mode not in MAPS[name].modes:
            raise BrdfError(f"there is no {name} map in {mode} mode: give a light direction")
    return names
