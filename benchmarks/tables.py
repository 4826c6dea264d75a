"""Lookup tables against Filament's cmgen, as whole processes: python benchmarks/tables.py"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import GLTF_BRDF, print_ratios, race

from gltf_brdf.brdf.integrals import split_sum

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from bake_reference import read_image

SIZE = 1024


def largest_error(table: np.ndarray, row_offset: float = 0.5) -> str:
    """Against a direct integral of over six times the nodes, at texels crowded towards 0.

    Row i is compared at the roughness that its maker sampled: (i + `row_offset`) / size.
    """
    spread = np.r_[np.geomspace(1, SIZE, 32), np.linspace(1, SIZE, 32)]
    texels = np.unique(spread.round().astype(int) - 1)
    cosines, roughnesses = (texels + 0.5) / SIZE, np.minimum((texels + row_offset) / SIZE, 1)
    exact = np.dstack(split_sum(cosines, roughnesses[:, None], order=100))
    return f"{np.abs(table[np.ix_(texels, texels)][..., :2] - exact).max():.1e}"


def main(folder: Path) -> None:
    ours = (*GLTF_BRDF, "bake", "lut", "--size", SIZE)
    commands = {"cmgen": ("cmgen", "-q", "-s", SIZE, f"--ibl-dfg={folder / 'cmgen.exr'}")}
    for kind in ("ggx", "clearcoat", "energy", "sheen"):
        commands[kind] = (*ours, "--kind", kind, "-o", folder / f"{kind}.exr")
    runs = race(commands)
    errors = {
        "cmgen": largest_error(read_image(folder / "cmgen.exr")[::-1], row_offset=1.5),
        "ggx": largest_error(read_image(folder / "ggx.exr")),
    }
    print_ratios(runs, largest_error=errors)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
