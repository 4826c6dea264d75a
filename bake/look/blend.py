"""Bakes the look of one .blend file round its export. It takes over this Blender."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...blendfile import open_blend
from ...gltf.document import load
from ...imaging.images import png_bytes, write_compact_exr, write_image
from ...progress import Progress, part
from ..cycles import panorama
from ..cycles.irradiance import Meter
from ..cycles.render import has_denoiser, render, render_result, saved, take_over
from ..lightmap.baker import bake_light_map
from ..lightmap.painter import LightMap
from ..lightmap.surface import Tracer
from ..options import LookOptions
from . import folder as files
from . import setting
from .glb import write_model
from .model import Model
from .probes import Probe, find_mirror, hides_a_socket, nearness, plan_probes
from .table import view_table
from .things import survey
from .views import View

_RENDER_SIDE = 512
"""Of the picture that compare.html shows, at most."""
_PANORAMA_WIDTH, _BACKGROUND_WIDTH = 512, 2048


@dataclass(frozen=True)
class Staging:
    """What the bake took for the subject and for its stage, by the names of their nodes."""

    subject: tuple[str, ...]
    stage: tuple[str, ...]
    moving: tuple[str, ...]
    """These have no light map, and cast no shadow."""


def bake(
    path: Path,
    export: Path,
    folder: Path,
    options: LookOptions,
    progress: Progress,
) -> Staging:
    """Writes the look's files into `folder`. `export` is the model, as Fix wrote it."""
    progress(0.0, "Reading the scene")
    open_blend(path)
    scene, model = bpy.context.scene, Model.of(load(export))
    setting.tell_what_is_left_out()
    take_over(scene)
    cast = setting.Cast.of(model.parts)
    cameras = setting.cameras([p for p, s in zip(model.parts, cast.is_shown, strict=True) if s])
    is_lit, views = cast.is_shown & ~model.is_moving, list(map(setting.view_of, cameras))
    is_solid = is_lit & ~model.is_clear
    audience, things = survey(model, views, _tracer(model, cast.is_shown), _tracer(model, is_solid))
    mirror = find_mirror(things)
    probes = plan_probes(things, mirror, options.panoramas)

    setting.ensure_light(bool(model.is_glowing.any()))
    progress(0.02, "Rendering the picture to compare with")
    _write_render(cameras[0], folder / files.RENDER, options)
    settings = _write_view(scene, folder) | {
        "model": files.MODEL,
        "extensions": model.document.json.get("extensionsUsed", []),
        "cameras": list(map(files.camera_settings, audience.cameras)),
        "mirror": mirror and vars(mirror),
        "hidden": np.unique(model.nodes[~cast.is_shown]).tolist(),
    }

    setting.match_export(model.parts, cast)
    meter = Meter(model.surface, cast.sources, cast.objects(model.is_moving))
    light: LightMap | None = None
    if is_lit.any():
        size, samples, lighting = options.light_size, options.samples, part(progress, 0.2, 0.7)
        light = bake_light_map(
            meter, audience, is_lit, is_solid, model.is_double_sided, size, samples, lighting
        )
    write_model(model, light, folder / files.MODEL)

    panoramas = []
    for number, probe in enumerate(probes):
        progress(0.7 + 0.3 * number / len(probes), f"Rendering panorama {number + 1}")
        panoramas.append(_write_panorama(model, cast, probe, number, folder, options))
    files.write_pages(
        folder,
        path.stem,
        settings | {"panoramas": panoramas},
        _tag(scene, path.stem, audience.cameras[0]),
    )
    return _staging(model, cast, [thing.node for thing in things if thing.is_subject])


def _tracer(model: Model, chosen: np.ndarray) -> Tracer:
    return Tracer(model.surface, chosen[model.surface.part_of])


def _write_render(camera: Any, path: Path, options: LookOptions) -> None:
    scene = bpy.context.scene
    size = np.array([scene.render.resolution_x, scene.render.resolution_y])
    width, height = np.maximum(np.rint(size * min(_RENDER_SIDE / size.max(), 1)), 4).astype(int)
    samples = math.ceil(options.samples / 4) if has_denoiser() else options.samples
    render(camera, width, height, samples, denoise=True)
    pixels = saved(render_result(), scene, "PNG", "8")
    path.write_bytes(png_bytes(pixels if scene.render.film_transparent else pixels[:3]))


def _write_view(scene: Any, folder: Path) -> dict[str, Any]:
    """Writes the table and the background, and returns their settings."""
    table = view_table(scene)
    (folder / files.TABLE).write_text(table.cube(), encoding="ascii", newline="\n")
    if has_background := not scene.render.film_transparent:
        sky = panorama.background(_BACKGROUND_WIDTH // 8)
        is_plain = not np.ptp(sky, axis=(1, 2)).any()
        sky = sky[:, :4, :8] if is_plain else panorama.background(_BACKGROUND_WIDTH)
        write_compact_exr(folder / files.BACKGROUND, sky, is_lossy=not is_plain)
    return {
        "table": {"file": files.TABLE, "low": table.low, "high": table.high},
        "filterWidth": scene.cycles.filter_width,
        "background": files.BACKGROUND if has_background else None,
    }


def _write_panorama(
    model: Model, cast: setting.Cast, probe: Probe, number: int, folder: Path, options: LookOptions
) -> dict[str, Any]:
    is_hidden, names = np.isin(model.nodes, probe.hidden), files.panorama_files(number)
    tracer = _tracer(model, cast.is_reflected & ~(is_hidden | model.is_moving))
    is_absent = is_hidden & hides_a_socket(probe, _tracer(model, is_hidden), tracer)
    hidden, absent = cast.objects(is_hidden), cast.objects(is_absent | model.is_moving)
    samples = math.ceil(options.samples / 8)
    light = panorama.surroundings(probe.position, _PANORAMA_WIDTH, samples, hidden, absent)
    near = nearness(probe, light, tracer, setting.lamp_spheres())
    write_compact_exr(folder / names["light"], light, is_lossy=True)
    write_compact_exr(folder / names["nearness"], near, is_lossy=False)
    if number == 0:
        write_image(folder / files.ENVIRONMENT, light, {})
    return {**names, "position": files.in_gltf_axes(probe.position), "nodes": probe.nodes}


def _tag(scene: Any, title: str, view: View) -> dict[str, str]:
    gain = 2**scene.view_settings.exposure * scene.cycles.film_exposure
    return files.model_viewer_tag(title, view, scene.view_settings.view_transform, gain)


def _staging(model: Model, cast: setting.Cast, subject: list[int]) -> Staging:
    def names(chosen: np.ndarray) -> tuple[str, ...]:
        return tuple(sorted({model.parts[i].name for i in np.flatnonzero(chosen & cast.is_shown)}))

    is_subject = np.isin(model.nodes, subject)
    return Staging(names(is_subject), names(~is_subject), names(model.is_moving))
