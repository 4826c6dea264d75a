"""Compares our verdicts with those of a judge that shares no code with them.

    python benchmarks/judge.py VIEWER CACHE [--half first|second] [--list] [--repaired]

Cycles draws each scene and three.js draws its file, and NVIDIA's FLIP (`pip install
flip-evaluator`) scores the two pictures. The scores are kept in the cache, beside a picture of each
pair, so a second run only asks for the verdicts again. The first half is for calibrating.
"""

import argparse
import json
from pathlib import Path

import flip_evaluator
import judge_sheets as sheets
import numpy as np
import OpenImageIO as oiio
from harness import print_table
from judge_pairs import encoded

from gltf_brdf import api

HALVES = {"first": range(4), "second": range(4, 8), "both": range(8)}
FILES, REPAIRED = ("sound", "damaged"), "repaired"

Pairs = list[tuple[int, str]]
"""Sheets, each with one version of its file."""

SOUND_BELOW, DAMAGED_ABOVE = 0.3, 0.45
"""FLIP's error over the worst pixels. Between the two a pair is borderline: that is where, in the
first half, files that were meant to be sound and to be damaged get the same scores."""

WORST_PIXELS = 12
PIXELS_PER_DEGREE = 21
"""An object then fills as much of the view as 512 pixels of a desktop monitor do."""


def displayed(radiance: np.ndarray) -> np.ndarray:
    exposed = np.pi * np.maximum(radiance[..., :3], 0)
    for axis in (1, 2):  # a tent filter, because four samples and eight alias differently
        exposed = (np.roll(exposed, 1, axis) + 2 * exposed + np.roll(exposed, -1, axis)) / 4
    return encoded(exposed / (1 + exposed**2) ** 0.5).astype(np.float32)


def score(scene: np.ndarray, file: np.ndarray, picture: Path) -> float:
    """Of one object under each light. Its outline is left out: the two sample that differently."""
    covered = scene[0, ..., 3] > 0.1
    shifts = [(y, x) for y in (-3, 0, 3) for x in (-3, 0, 3)]
    inside = np.all([np.roll(covered, shift, (0, 1)) for shift in shifts], axis=0)
    worst, rows = [], []
    for pair in zip(displayed(scene), displayed(file), strict=True):
        pair = [side * inside[..., None] for side in pair]
        settings = {"applyMagma": False, "parameters": {"ppd": PIXELS_PER_DEGREE}}
        errors = flip_evaluator.evaluate(*pair, "LDR", **settings)[0]
        worst.append(np.sort(errors, axis=None)[-WORST_PIXELS:].mean())
        rows.append(np.hstack([*pair, errors.repeat(3, axis=2)]))
    oiio.ImageBuf(np.hstack(rows)).write(str(picture), "uint8")
    return float(max(worst))


def scores(viewer: Path, cache: Path, pairs: Pairs) -> dict[str, float]:
    """By material and file, such as "13 decal damaged". Only what the cache lacks is made."""
    files = {pair: cache / "{}_{}.glb".format(*pair) for pair in pairs}
    for (sheet, version), file in files.items():
        if not (cache / f"{sheet}_scene.npy").exists():
            sheets.build(sheet, cache)
        if version == REPAIRED and not file.exists():
            api.fix(cache / f"{sheet}.blend", output=file)
    if undrawn := [file for file in files.values() if not file.with_suffix(".npy").exists()]:
        sheets.draw_files(viewer, undrawn)
    found = {}
    for (sheet, version), file in files.items():
        if not (kept := file.with_suffix(".json")).exists():
            names = [f"{name} {version}" for name in sheets.names(sheet)]
            pictures = map(_cells, (cache / f"{sheet}_scene.npy", file.with_suffix(".npy")))
            cells = zip(names, *pictures, strict=True)
            kept.write_text(json.dumps({n: score(a, b, cache / f"{n}.png") for n, a, b in cells}))
        found |= json.loads(kept.read_text())
    return found


def _cells(path: Path) -> np.ndarray:
    side, cell = sheets.SIDE, sheets.CELL
    grid = np.load(path).reshape(-1, side, cell, side, cell, 4)
    return grid.transpose(1, 3, 0, 2, 4, 5).reshape(side * side, -1, cell, cell, 4)


def verdicts(cache: Path, pairs: Pairs) -> dict[str, tuple[str, float]]:
    found = {}
    for sheet, version in pairs:
        result = api.verify(cache / f"{sheet}.blend", against=cache / f"{sheet}_{version}.glb")
        for material in result.files[0].materials:
            found[f"{material.name} {version}"] = material.verdict, material.export_loss or 0.0
    return found


def judged(value: float) -> str:
    return "sound" if value < SOUND_BELOW else "damaged" if value > DAMAGED_ABOVE else "borderline"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("viewer", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--half", choices=HALVES, default="second")
    parser.add_argument("--list", action="store_true", help="every pair, not only disagreements")
    parser.add_argument("--repaired", action="store_true", help="judge what Fix writes instead")
    args = parser.parse_args()
    cache = args.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    versions = [REPAIRED] if args.repaired else FILES
    pairs = [(sheet, version) for sheet in HALVES[args.half] for version in versions]
    flip, ours = scores(args.viewer, cache, pairs), verdicts(cache, pairs)

    outcomes = {pair: (judged(flip[pair]), ours[pair][0] == "pass") for pair in flip}
    listed = [
        (pair, f"{flip[pair]:.2f}", judged(flip[pair]), f"{ours[pair][1]:.1f}", ours[pair][0])
        for pair in sorted(flip, key=flip.get)
        if args.list or outcomes[pair] in (("sound", False), ("damaged", True))
    ]
    print_table(["Pair", "FLIP", "The judge", "Export loss", "Verdict"], listed)
    counts = [
        (label, *(list(outcomes.values()).count((label, passes)) for passes in (True, False)))
        for label in ("sound", "borderline", "damaged")
    ]
    print_table(["The judge finds it", "We pass", "We fail"], counts)


if __name__ == "__main__":
    main()
