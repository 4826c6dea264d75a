"""Every feature once, on a small scene."""

from dataclasses import dataclass
from pathlib import Path

from .. import worker
from ..outputs import staged
from ..progress import Progress, part, silent
from ..repair.result import FixResult
from ..verify.result import Report
from .arguments import StrPath
from .environment import bake_environment
from .fix import fix
from .look import bake_look
from .lut import bake_lut
from .slice import bake_slice
from .surface import bake_surface
from .verify import verify

DEFAULT_FOLDER = "gltf-brdf-demo"


@dataclass(frozen=True)
class Demo:
    report: Report
    """The check of the scene as it was built, in which some materials are meant to fail."""
    fixed: FixResult
    outputs: dict[Path, str]
    """Each file or folder written, and what it holds."""


def demo(folder: StrPath = DEFAULT_FOLDER, *, progress: Progress = silent) -> Demo:
    """Builds a scene in `folder`, then verifies it, fixes it and bakes from it."""
    folder = Path(folder)
    with staged(folder):  # An unwritable folder is refused at once.
        pass
    report, fixed = worker.run(worker.Job(_run, folder.absolute()), progress)
    return Demo(report, fixed, {folder / name: meaning for name, meaning in _OUTPUTS.items()})


_OUTPUTS = {
    "demo.blend": "the scene",
    "report.html": "the report with pictures: open it in a browser",
    "report.json": "the same for scripts",
    "fixed.glb": "the export, repaired",
    "fixed.html": "the report on that repair, with pictures before and after",
    "surface": "the specular and clearcoat BRDFs in each object's UV layout",
    "slice": "the car paint's lobes, in glTF and in Cycles",
    "ggx_lut.exr": "the split-sum table",
    "environment.ktx2": "the scene's world, prefiltered",
    "look": "the scene as Cycles renders it, live in a browser: add --open to see it",
}


def _run(folder: Path, progress: Progress = silent) -> tuple[Report, FixResult]:
    """The job. Inside a worker, `worker.run` starts no further Blender."""
    from ..demo.scene import build

    scene = folder / "demo.blend"
    build(scene, progress=part(progress, 0, 0.05))
    json, html = folder / "report.json", folder / "report.html"
    report = verify(scene, json=json, html=html, progress=part(progress, 0.05, 0.15))
    fixed = fix(
        scene, folder / "fixed.glb", html=folder / "fixed.html", progress=part(progress, 0.15, 0.35)
    )
    surface = part(progress, 0.35, 0.4)
    bake_surface(
        scene, folder / "surface", light=(1, -1, 2), view=(0, -1, 1), size=256, progress=surface
    )
    bake_slice(folder / "slice", source=scene, materials=["Car Paint"], size=128)
    bake_lut(folder / "ggx_lut.exr", size=128)
    bake_environment(
        scene, folder / "environment.ktx2", size=64, progress=part(progress, 0.45, 0.5)
    )
    bake_look(scene, folder / "look", progress=part(progress, 0.5, 1))
    return report, fixed
