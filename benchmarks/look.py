"""`bake look` against Cycles: python benchmarks/look.py FOLDER [SCENE ...]

Bakes each scene with the defaults, and compares index.html in Chromium with the scene's own
denoised render, from its camera and from a second that the bake knows nothing of. FOLDER keeps the
scenes, the renders, and a sheet for each: the render, the page and their FLIP map. It needs what
the browser tests need. `radio` and `room` are taken from FOLDER, where ../shared/cases/shots.py can
write them.
"""

import os
import sys
from pathlib import Path

import numpy as np
from harness import print_table

from gltf_brdf.api import bake_look, verify
from gltf_brdf.imaging.images import png_bytes

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import browsing
from look_scenes import SCENES, SECOND_VIEWS

SIZE, SAMPLES = (384, 384), 48
VIEWS = SECOND_VIEWS | {
    "radio": ((-0.55, -0.6, 0.3), (0, 0, 0.11)),
    "room": ((-1.4, -1.6, 1.3), (1, 1.8, 0.8)),
}


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def measure(folder: Path, name: str) -> list[str]:
    blend, site = folder / f"{name}.blend", folder / name
    if not blend.exists():
        SCENES[name](folder)
    start = cpu_seconds()
    look = bake_look(blend, site)
    seconds, size = cpu_seconds() - start, sum(file.stat().st_size for file in look.files)

    renders, pages = (
        [folder / f"{name}.{kind}{n}.png" for n in (0, 1)] for kind in ("ref", "live")
    )
    steps = [
        {"picture": pages[0]},
        {"script": browsing.moving_to(*VIEWS[name]), "picture": pages[1]},
    ]
    browsing.visit(site, {"index.html": steps}, SIZE)
    rows, means = [], []
    for render, page, view in zip(renders, pages, (None, VIEWS[name]), strict=True):
        if not render.exists():
            browsing.render(blend, render, SIZE, SAMPLES, view)
        heat, mean = browsing.flip(render, page)
        rows.append(np.hstack([browsing.picture(render), browsing.picture(page), heat]))
        means.append(f"{mean:.3f}")
    (folder / f"{name}.png").write_bytes(png_bytes(np.moveaxis(np.vstack(rows), -1, 0)))

    model = site / "scene.glb"
    errors, status = len(browsing.validator_errors(model)), verify(blend, against=model).exit_status
    return [name, *means, f"{seconds:.0f} s", f"{size / 1e6:.1f} MB", str(errors), str(status)]


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    names = sys.argv[2:] or [n for n in VIEWS if n in SCENES or (folder / f"{n}.blend").exists()]
    head = ["Scene", "FLIP", "Second camera", "CPU", "Size", "Validator errors", "verify's status"]
    print_table(head, (measure(folder, name) for name in names))
