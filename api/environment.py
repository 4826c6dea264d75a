"""Bakes a panorama, or the world of a scene, into cube maps for image-based lighting."""

import tempfile
from pathlib import Path

from .. import worker
from ..errors import BrdfError
from ..outputs import staged
from ..progress import Progress, part, silent
from .arguments import StrPath, require_count, require_file, require_separate, require_suffix

DEFAULT_SIZE = 256
MAX_SIZE = 2048


def bake_environment(
    source: StrPath,
    output: StrPath,
    *,
    size: int = DEFAULT_SIZE,
    levels: int | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Writes a GGX-prefiltered cube map and its Lambertian companion, and returns their files.

    Args:
        source: An equirectangular .hdr or .exr, or a .blend whose world is rendered.
        output: A .ktx2, which holds all the levels, or a .exr, which holds the first and has
            NAME_level1.exr and so on beside it. The companion is NAME_lambertian. KTX2 clamps at
            65504, with a warning.
        size: The width of a face in the first level. Each level is half as wide as the last.
        levels: How many. Level i has roughness i / (levels - 1). By default the last is about
            16 texels wide.
    """
    source, output = Path(source), Path(output)
    require_suffix(output, ".ktx2", ".exr")
    require_count("size", size, MAX_SIZE)
    size, most = int(size), int(size).bit_length()
    if levels is None:
        levels = min(max(most - 4, 2), most)
    require_count(f"number of levels in a cube of size {size}", levels, most)
    require_file(source)
    if source.suffix.lower() not in (".hdr", ".exr", ".blend"):
        raise BrdfError(f"{source}: the source must be a .hdr, .exr or .blend file")
    paths = _paths(output, levels)
    require_separate(paths, [source])

    with staged(output.parent) as scratch:
        from ..bake.environment.maps import prefiltered, read_panorama, write_cubes

        if source.suffix.lower() == ".blend":
            with tempfile.TemporaryDirectory() as folder:
                world, width = Path(folder, "world.exr"), min(max(4 * size, 1024), 4096)
                rendering, progress = part(progress, 0, 0.7), part(progress, 0.7, 1)
                worker.run(worker.Job(_render_world, source.absolute(), world, width), rendering)
                panorama = read_panorama(world)
        else:
            panorama = read_panorama(source)
        cubes = prefiltered(panorama, size, levels, progress)
        write_cubes([scratch / path.name for path in paths], *cubes)
    return paths


def _render_world(source: Path, image: Path, width: int, progress: Progress = silent) -> None:
    from ..bake.environment.world import render

    render(source, image, width, progress)


def _paths(output: Path, levels: int) -> list[Path]:
    apart = range(1, levels) if output.suffix.lower() == ".exr" else ()
    endings = ["", *(f"_level{level}" for level in apart), "_lambertian"]
    return [output.with_stem(output.stem + ending) for ending in endings]
