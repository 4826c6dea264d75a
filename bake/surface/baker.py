"""Bakes maps in each object's UV layout, whatever kind of file it came from."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...batching import batches
from ...errors import BrdfError
from ...gltf.surface import Points
from ...imaging import raster
from ...imaging.images import write_image
from ...outputs import file_stems
from ...progress import Progress, part
from .kinds import MAPS, MODES, UNLIT
from .layout import UvLayout, lay_out
from .maps import Maps, channels_of
from .model import Model
from .objects import BakedObject, Reader, occluders_of
from .preview import save_preview
from .shading import Viewing

_MAP_BYTES = 2 << 30
"""Maps that would together take more memory are baked in several passes."""

_MAX_THREADS = 4
"""More would only queue for the interpreter between numpy's calls."""

_RENDER_TEXELS = 1 << 20
_STRIP_ROWS = 128


@dataclass(frozen=True)
class Baker:
    viewing: Viewing
    environment: str = ""
    """What lights it, for the metadata."""
    renders: bool = False
    """The readers ask Cycles, so they want many points at once, and the main thread."""

    def write(self, objects: Sequence[BakedObject], output: Path, progress: Progress) -> list[Path]:
        """`output` is the folder of the maps, or the .glb."""
        if not objects:
            raise BrdfError("there is no surface to bake")
        options, written = self.viewing.options, []
        model = Model(output) if options.format == "glb" else None
        self._require_room(len(objects), output)
        stems = file_stems((obj.name for obj in objects), [f"_{n}" for n in options.maps])
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
        try:
            for index, (obj, stem) in enumerate(zip(objects, stems, strict=True)):
                own = part(progress, index / len(objects), (index + 1) / len(objects))
                own(0.0, f"Baking {obj.name}")
                bare = None if model else f"{stem}_layout.glb"
                layout = lay_out(obj, options.size, options.layout, bare)
                for number, maps in enumerate(self._bake(obj, layout, pool, own)):
                    if options.previews:
                        path = options.previews / f"{index}_{number}.npz"
                        save_preview(path, layout, maps.images, len(objects), options.exposure)
                    if model:
                        model.add_unlit(obj, layout, maps, options.exposure)
                    else:
                        written += self._write_maps(maps, output, stem, obj.name, layout)
                if bare and layout.is_fresh:
                    mesh = Model(output / bare)
                    mesh.add_bare(obj.name, layout)
                    written.append(mesh.write())
        finally:
            pool.shutdown(cancel_futures=True)
        return [model.write()] if model else written

    def _require_room(self, count: int, folder: Path) -> None:
        options = self.viewing.options
        needed = count * len(options.maps) * options.size**2 * 12
        if options.format == "exr" and needed > shutil.disk_usage(folder).free:
            raise BrdfError(
                f"the maps of {count} objects need {needed / 1e9:.1f} GB, more than the disk has "
                "free: choose fewer objects or a smaller size"
            )

    def _bake(
        self, obj: BakedObject, layout: UvLayout, pool: Executor, progress: Progress
    ) -> Iterator[Maps]:
        viewing, options = self.viewing, self.viewing.options
        if options.mode == "environment" and viewing.sources:
            viewing = replace(
                viewing, occluders=occluders_of(obj.parts, f'the parts of "{obj.name}"')
            )
        names = [UNLIT] if options.format == "glb" else options.maps
        passes = list(
            batches(
                names, partial(channels_of, options=options), _MAP_BYTES // (4 * options.size**2)
            )
        )
        for done, some in enumerate(passes):
            maps = Maps(some, viewing, layout.uv_set)
            for share in self._paint(obj, layout, maps, pool):
                progress((done + share) / len(passes), f"Baking {obj.name}")
            maps.finish(obj.name)
            yield maps

    def _paint(
        self, obj: BakedObject, layout: UvLayout, maps: Maps, pool: Executor
    ) -> Iterator[float]:
        """Yields the finished share now and then."""
        size, first = self.viewing.options.size, 0
        height = max(_RENDER_TEXELS // size if self.renders else 0, _STRIP_ROWS)
        bands = [range(top, top + height) for top in range(0, size, height)]
        over_bands, over_blocks = (map, pool.map) if self.renders else (pool.map, map)

        def paint(number: int, read: Reader, triangles: np.ndarray, hits: raster.Hits) -> None:
            maps.asked.put(hits.pixels, True)
            points = Points(obj.parts[number].instance, triangles[hits.triangles], hits.weights)
            put = partial(maps.paint, number, layout.meshes[number])
            blocks = read(points) if len(points) else ()
            list(over_blocks(lambda block: put(hits.pixels[block[0]], *block[1:]), blocks))

        for number, one in enumerate(obj.parts):
            count = len(one.instance.primitive.triangles)
            own = (layout.triangles >= first) & (layout.triangles < first + count)
            paint_hits = partial(paint, number, one.reader(), layout.triangles[own] - first)
            corners, first = layout.uvs[own] * size, first + count
            paint_band = partial(self._paint_band, paint_hits, corners)
            for done, _ in enumerate(over_bands(paint_band, bands), 1):
                yield (number + done / len(bands)) / len(obj.parts)
            paint_hits(raster.slivers(corners, maps.painter >= 0))

    def _paint_band(
        self, paint: Callable[[raster.Hits], None], corners: np.ndarray, rows: range
    ) -> None:
        size = self.viewing.options.size
        hits = raster.band(corners, size, size, rows)
        if self.viewing.sources:  # Shadows are shared between neighbours, so a block is a patch.
            row, column = np.divmod(hits.pixels, size)
            order = np.argsort(row // _STRIP_ROWS * size + column, kind="stable")
            hits = raster.Hits(*(values[..., order] for values in hits))
        paint(hits)

    def _write_maps(
        self, maps: Maps, folder: Path, stem: str, name: str, layout: UvLayout
    ) -> list[Path]:
        options, written = self.viewing.options, []
        directions = {"light": options.light, "view": options.view}
        notes = {
            "object": name,
            "mode": f"{options.mode}: {MODES[str(options.mode)]}",
            "formulas": options.formulas,
            "layout": f"{stem}_layout.glb" if layout.is_fresh else f"UV set {layout.uv_set}",
            **{key: ",".join(f"{x:.6g}" for x in xyz) for key, xyz in directions.items() if xyz},
            **({"environment": self.environment} if self.environment else {}),
        }
        for key, image in maps.images.items():
            kind = MAPS[key]
            is_srgb = options.format == "png" and kind.parameter and kind.parameter.is_color
            path, rgb = (
                folder / f"{stem}_{key}.{options.format}",
                np.broadcast_to(image, (3, *image.shape[1:])),
            )
            written += write_image(path, rgb, {"holds": kind.holds, **notes}, srgb=bool(is_srgb))
        return written
