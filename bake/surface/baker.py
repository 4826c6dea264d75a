"""Bakes maps of the BRDF in each object's UV layout, whatever kind of file it came from."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import BrdfError
from ...gltf.scene import Instance
from ...imaging import raster
from ...imaging.images import write_image
from ...imaging.unwrap import write_mesh
from ...outputs import file_stems
from ...progress import Progress, part
from .layout import Layout, lay_out
from .maps import Maps, Reader
from .options import MAPS, MODES, SurfaceOptions
from .shading import Viewing

_MAP_BYTES = 2 << 30
"""Maps that would together take more memory are baked in several passes."""

_BAND_TEXELS = 1 << 20


@dataclass(frozen=True)
class Subject:
    """One object."""

    name: str
    instances: Sequence[Instance]
    """Its parts, each with one material and some area."""
    uv_set: int
    reader: Callable[[Instance], Reader]
    """Gets ready to read one of the parts."""


@dataclass(frozen=True)
class Baker:
    options: SurfaceOptions
    viewing: Viewing
    batch: int = raster.BATCH
    """How many points to hand a reader at once."""
    spread: Callable[..., Iterable[None]] = map
    """Runs bands of rows, which may be done side by side."""

    def write(self, subjects: Sequence[Subject], folder: Path, progress: Progress) -> list[Path]:
        if not subjects:
            raise BrdfError("there is no surface to bake")
        self._require_room(len(subjects), folder)
        options, written = self.options, []
        for index, (subject, stem) in enumerate(
            zip(subjects, file_stems((s.name for s in subjects), ("", "_clearcoat")), strict=True)
        ):
            own = part(progress, index / len(subjects), (index + 1) / len(subjects))
            own(0.0, f"Baking {subject.name}")
            layout = lay_out(
                subject.name, subject.instances, subject.uv_set, options.size, options.layout
            )
            mesh = None if layout.positions is None else folder / f"{stem}_layout.glb"
            notes = self._notes(subject, mesh)
            passes = list(self._passes())
            for done, names in enumerate(passes):
                step = part(own, done / len(passes), (done + 1) / len(passes))
                written += _write_maps(
                    self._paint(subject, layout, names, step), folder, stem, notes
                )
            if mesh and layout.positions is not None:
                turn = np.s_[:, :: subject.instances[0].handedness]  # so that fronts stay fronts
                uvs = layout.corners[turn] / options.size
                write_mesh(mesh, subject.name, layout.positions[turn], uvs)
                written.append(mesh)
        return written

    def _require_room(self, count: int, folder: Path) -> None:
        needed = count * len(self.options.maps) * self.options.size**2 * 12
        if self.options.suffix == ".exr" and needed > shutil.disk_usage(folder).free:
            raise BrdfError(
                f"the maps of {count} objects need {needed / 1e9:.1f} GB, more than the disk has "
                "free: choose fewer objects or a smaller size"
            )

    def _passes(self) -> Iterator[list[str]]:
        names: list[str] = []
        for name in self.options.maps:
            channels = sum(map(self.options.channels, [*names, name]))
            if names and 4 * channels * self.options.size**2 > _MAP_BYTES:
                yield names
                names = []
            names.append(name)
        yield names

    def _notes(self, subject: Subject, mesh: Path | None) -> dict[str, str]:
        options = self.options
        directions = {"light": options.light, "view": options.view}
        return {
            "object": subject.name,
            "mode": f"{options.mode}: {MODES[options.mode]}",
            "formulas": options.formulas.name,
            "layout": mesh.name if mesh else f"UV set {subject.uv_set}",
            **{key: ",".join(f"{x:.6g}" for x in xyz) for key, xyz in directions.items() if xyz},
        }

    def _paint(
        self, subject: Subject, layout: Layout, names: list[str], progress: Progress
    ) -> Maps:
        size, maps = self.options.size, Maps(names, self.options, self.viewing)
        height = max(min(_BAND_TEXELS, 8 * self.batch) // size, 1)
        bands = [range(top, top + height) for top in range(0, size, height)]
        first = 0
        for index, instance in enumerate(subject.instances):
            count, read = len(instance.primitive.triangles), subject.reader(instance)
            own = (layout.triangles >= first) & (layout.triangles < first + count)
            paint = partial(maps.paint, instance, layout.triangles[own] - first, read)
            corners, first = layout.corners[own], first + count
            batches = [raster.rasterize(corners, size, size, rows, self.batch) for rows in bands]
            for done, _ in enumerate(self.spread(paint, batches), 1):
                share = (index + done / len(bands)) / len(subject.instances)
                progress(share, f"Baking {subject.name}")
            paint([raster.slivers(corners, maps.covered.reshape(size, size))])
        maps.finish(subject.name)
        return maps


def _write_maps(maps: Maps, folder: Path, stem: str, notes: dict[str, str]) -> list[Path]:
    size, written = maps.options.size, []
    for name, pixels in maps.pixels.items():
        rgb = np.broadcast_to(pixels.reshape(-1, size, size), (3, size, size))
        path = folder / f"{stem}_{name}{maps.options.suffix}"
        written += write_image(path, rgb, {"holds": MAPS[name].holds, **notes})
    return written


def require_objects(wanted: Collection[str] | None, known: Collection[str]) -> None:
    if unknown := set(wanted or ()).difference(known):
        raise BrdfError(f'the scene has no object named "{min(unknown)}" with a surface to bake')
