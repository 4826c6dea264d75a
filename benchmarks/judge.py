"""Compares our verdicts with those of a judge that shares no code with them.

    python benchmarks/judge.py VIEWER CACHE [--half first|second] [--list]

three.js draws each material with and without its damage, under two skies and a sun, and the judge
scores the pictures. It also sets the damage: half of the pairs are aimed near the tolerance. The
scores are kept in the cache, beside a picture of each pair, so a second run only asks for the
verdicts again. The first half is for calibrating.
"""

import argparse
import json
from pathlib import Path

import judge_sheets as sheets
import numpy as np
import OpenImageIO as oiio
from harness import print_table

from gltf_brdf import api

HALVES = {"first": range(4), "second": range(4, 8)}

HARDLY, PLAINLY = 1.5, 5.0
"""Below the first the two pictures can hardly be told apart. Above the second they plainly can."""

AIMS = ((0.3, HARDLY), (2, 4.5), (PLAINLY, 14), (2, 4.5))
FIRST_DAMAGE = 0.3

MARKS = ((100, 1.0), (12, 0.5))
"""A difference that stays in its place whatever the light is a mark on the surface. So many of its
worst pixels count with this weight."""

_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_BACKDROP = 0.2


def displayed(pixels: np.ndarray) -> np.ndarray:
    """Over grey, through Khronos' PBR Neutral curve."""
    color = np.maximum(pixels[..., :3], 0) + _BACKDROP * (1 - pixels[..., 3:])
    low = color.min(axis=-1, keepdims=True)
    color = color - np.where(low < 0.08, low - 6.25 * low * low, 0.04)
    peak = np.maximum(color.max(axis=-1, keepdims=True), 0.76)
    shown = 1 - 0.24**2 / (peak - 0.52)
    whitening = 1 - 1 / (0.15 * (peak - shown) + 1)
    return color * shown / peak * (1 - whitening) + shown * whitening


def cie94(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    def lab(color):
        xyz = color @ _TO_XYZ.T / _TO_XYZ.sum(axis=1)
        x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), -1, 0)
        return 116 * y - 16, 500 * (x - y) + 200j * (y - z)

    (light, hue), (other_light, other_hue) = lab(first), lab(second)
    chroma, step = abs(hue), abs(hue) - abs(other_hue)
    turn = np.sqrt(np.maximum(abs(hue - other_hue) ** 2 - step**2, 0))
    terms = light - other_light, step / (1 + 0.045 * chroma), turn / (1 + 0.015 * chroma)
    return np.linalg.norm(terms, axis=0)


def score(sound: np.ndarray, damaged: np.ndarray, picture: Path) -> float:
    """The RMS difference over an object in the light where that is largest, or that of a mark."""
    pair = displayed(sound), displayed(damaged)
    errors = cie94(*pair)[:, sound[0, ..., 3] > 0.1]
    lasting = np.sort(errors.min(axis=0))
    marks = (weight * lasting[-count:].mean() for count, weight in MARKS)
    sheet = np.vstack([np.hstack(side) for side in pair]).clip(0, 1) ** (1 / 2.2)
    oiio.ImageBuf(np.ascontiguousarray(sheet, np.float32)).write(str(picture), "uint8")
    return float(max(np.sqrt(np.mean(errors**2, axis=1)).max(), *marks))


def scores(viewer: Path, cache: Path, sheet: int) -> dict[str, float]:
    """By material. A first damage is drawn, and then scaled to bring the score near its aim."""
    names, kept = sheets.names(sheet), cache / f"{sheet}.json"

    def built(name: str, damages: np.ndarray) -> Path:
        sheets.build(sheet, list(damages * np.ones(len(names))), cache / name)
        return cache / f"{name}.glb"

    def scored(damaged: np.ndarray) -> np.ndarray:
        cells = zip(sound, damaged, names, strict=True)
        return np.array([score(a, b, cache / f"{name}.png") for a, b, name in cells])

    if not kept.exists():
        sound, tried = sheets.draw(viewer, [built("sound", 0), built("tried", FIRST_DAMAGE)])
        rng = np.random.default_rng(sheet)
        aims = rng.uniform(*rng.permutation(np.resize(AIMS, (len(names), 2))).T)
        damages = np.minimum(FIRST_DAMAGE * aims / scored(tried), 1)
        (damaged,) = sheets.draw(viewer, [built(str(sheet), damages)])
        kept.write_text(json.dumps(dict(zip(names, scored(damaged), strict=True))))
    return json.loads(kept.read_text())


def verdicts(cache: Path, half: range, is_against: bool) -> dict[str, tuple[bool, float]]:
    """Whether each material passes, and its loss."""
    found = {}
    for sheet in half:
        against = cache / f"{sheet}.glb" if is_against else None
        for one in api.verify(cache / f"{sheet}.blend", against=against).files[0].materials:
            found[one.name] = one.verdict == "pass", one.export_loss or 0.0
    return found


def judged(value: float) -> str:
    return "hardly" if value < HARDLY else "plainly" if value > PLAINLY else "somewhat"


def spearman(first: list[float], second: list[float]) -> float:
    return np.corrcoef([np.argsort(np.argsort(values)) for values in (first, second)])[0, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("viewer", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--half", choices=HALVES, default="second")
    parser.add_argument("--list", action="store_true", help="every pair, not only disagreements")
    args = parser.parse_args()
    cache, half = args.cache.resolve(), HALVES[args.half]
    cache.mkdir(parents=True, exist_ok=True)
    theirs = {n: v for sheet in half for n, v in scores(args.viewer, cache, sheet).items()}
    ours, against = (verdicts(cache, half, is_against) for is_against in (False, True))

    outcomes = {name: (judged(theirs[name]), ours[name][0]) for name in theirs}
    listed = [
        (name, f"{theirs[name]:.1f}", f"{ours[name][1]:.1f}", "pass" if ours[name][0] else "fail")
        for name in sorted(theirs, key=theirs.get)
        if args.list or outcomes[name] in (("hardly", False), ("plainly", True))
    ]
    print_table(["Pair", "The judge", "Export loss", "Verdict"], listed)
    counts = [
        (label, *(list(outcomes.values()).count((label, passes)) for passes in (True, False)))
        for label in ("hardly", "somewhat", "plainly")
    ]
    print_table(["The pictures differ", "We pass", "We fail"], counts)
    print(f"Spearman: {spearman(list(theirs.values()), [ours[n][1] for n in theirs]):.3f}")
    print(f"--against gives another verdict on {sum(ours[n][0] != against[n][0] for n in ours)}")


if __name__ == "__main__":
    main()
