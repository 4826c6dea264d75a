"""Bakes light, the BRDF or a material's own values into each object's UV layout."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..bake.options import SurfaceOptions
from ..bake.surface.kinds import LIT_MODES, MAPS
from ..errors import BrdfError
from ..outputs import guarding, staged
from ..progress import Progress, silent
from .arguments import StrPath, checked, require_file, require_model
from .environment import located


def bake_surface(
    source: StrPath, output: StrPath, *, progress: Progress = silent, **options: Any
) -> list[Path]:
    """Writes OBJECT_MAP.exr for each object and map, or one unlit .glb, and returns the files.

    Whatever is laid out afresh is reported through `warnings`.

    Args:
        source: A .blend, whose materials are read from Cycles, or a .glb or .gltf.
        output: The folder, which is created, or a .glb.
        options: Those that `SurfaceOptions` declares: `mode`, `environment`, `light`, `view`,
            `maps`, `objects`, `size`, `margin`, `uv`, `layout`, `formulas`, `format`, `exposure`.
    """
    return write_surface(Path(source), Path(output), checked(SurfaceOptions, options), progress)


def write_surface(
    source: Path, output: Path, options: SurfaceOptions, progress: Progress
) -> list[Path]:
    if output.suffix.lower() == ".glb":
        options = replace(options, format="glb")
    elif options.format == "glb":
        output /= f"{source.stem}_unlit.glb"
    options = _settled(options)
    require_file(source)
    require_model(source)
    inputs = [source, *([Path(options.environment)] if options.environment else [])]
    is_model = options.format == "glb"

    folder = output.parent if is_model else output
    with guarding([output] * is_model, inputs), staged(folder) as scratch:
        place = scratch.absolute() / (output.name if is_model else "")
        if source.suffix.lower() == ".blend":
            written = worker.run(
                worker.Job(_bake_blend, source.absolute(), place, options), progress
            )
        else:
            from ..bake.surface.gltf import bake

            written = bake(source, place, options, progress)
    return [folder / file.name for file in written]


def _bake_blend(
    source: Path, output: Path, options: SurfaceOptions, progress: Progress = silent
) -> list[Path]:
    from ..bake.surface.blend import bake

    return bake(source, output, options, progress)


def _settled(options: SurfaceOptions) -> SurfaceOptions:
    """With its mode and maps spelled out, if the options go together."""
    mode = options.mode or ("directions" if options.light else "environment")
    if mode == "directions" and not options.light:
        raise BrdfError("directions mode needs a light direction")
    if mode != "directions" and options.light:
        raise BrdfError(f"{mode} mode takes no light direction")
    if mode == "scene" and options.view:
        raise BrdfError("scene mode takes no view direction: it uses the scene's camera")
    if mode not in LIT_MODES and options.environment:
        raise BrdfError(f"{mode} mode takes no environment")
    if options.format == "glb" and mode not in LIT_MODES:
        raise BrdfError(f"a .glb shows light, and {mode} mode has none: use environment or scene")
    if options.format == "glb" and options.maps != SurfaceOptions.maps:
        raise BrdfError("a .glb shows every lobe, so it takes no choice of maps")

    every = [name for name, kind in MAPS.items() if mode in kind.modes and not kind.parameter]
    maps = dict.fromkeys(n for name in options.maps for n in (every if name == "all" else [name]))
    if not maps:
        raise BrdfError("choose at least one map")
    for name in maps:
        if mode not in MAPS[name].modes:
            raise BrdfError(f"there is no {name} map in {mode} mode: give a light direction")
    return replace(options, mode=mode, maps=tuple(maps), environment=located(options.environment))
