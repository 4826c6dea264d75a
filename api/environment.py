"""Bakes a panorama, or the world of a scene, into cube maps for image-based lighting."""

from pathlib import Path
from typing import Any

from .. import worker
from ..bake.options import STUDIO, WORLD, EnvironmentOptions
from ..errors import BrdfError
from ..outputs import guarding, staged
from ..progress import Progress, part, silent
from .arguments import (
    StrPath,
    checked,
    require_count,
    require_file,
    require_suffix,
)


def bake_environment(
    source: StrPath, output: StrPath, *, progress: Progress = silent, **options: Any
) -> list[Path]:
    """Writes a GGX-prefiltered cube map and what goes with it, and returns the files.

    Args:
        source: An equirectangular .hdr or .exr, a .blend whose world is rendered, or "studio".
        output: A .ktx2, which holds all the levels; a .exr, which holds the first and has
            NAME_level1.exr and so on beside it; Babylon's .env; or a .hdr panorama, unblurred.
        options: Those that `EnvironmentOptions` declares: `size`, `levels` and `layout`.
    """
    source, output = Path(source), Path(output)
    chosen = checked(EnvironmentOptions, options)
    require_suffix(output, ".ktx2", ".exr", ".env", ".hdr")
    _require_fit(chosen, output.suffix.lower())
    is_scene = source.suffix.lower() == ".blend"
    if is_scene:
        require_file(source)
    environment = WORLD if is_scene else str(located(str(source)))

    with guarding([output], [source]), staged(output.parent) as scratch:
        from ..bake.environment.maps import write_environment
        from ..bake.environment.panorama import panorama_named

        height = min(max(2 * chosen.size, 512), 2048)
        if is_scene:
            job = worker.Job(_render_world, source.absolute(), 2 * height)
            panorama, progress = worker.run(job, part(progress, 0, 0.7)), part(progress, 0.7, 1)
        else:
            panorama = panorama_named(environment, height)
        written = write_environment(scratch / output.name, panorama, chosen, progress)
    return [output.with_name(file.name) for file in written]


def located(environment: str | None) -> str | None:
    """An `environment` option that a worker can use from any folder."""
    if environment is None or environment in (WORLD, STUDIO):
        return environment
    require_file(path := Path(environment))
    if path.suffix.lower() not in (".hdr", ".exr"):
        raise BrdfError(f"{path}: a panorama must be a .hdr or .exr file")
    return str(path.absolute())


def _require_fit(options: EnvironmentOptions, suffix: str) -> None:
    size = options.size
    if suffix in (".env", ".hdr") and (options.levels or options.layout != "khronos"):
        raise BrdfError(f"a {suffix} file takes no choice of levels or layout")
    if suffix == ".env" and (size < 4 or size.bit_count() > 1):
        raise BrdfError(f"the size of a .env file must be a power of two from 4, not {size}")
    require_count(
        f"number of levels in a cube of size {size}", options.levels or 1, size.bit_length()
    )


def _render_world(source: Path, width: int, progress: Progress = silent) -> Any:
    from ..bake.environment.world import render
    from ..blendfile import open_blend

    progress(0.0, "Rendering the world")
    open_blend(source)
    return render(width)
