"""Compares what `--target` predicts with what the real engines draw.

    python benchmarks/engines.py VIEWER_FOLDER CACHE_FOLDER [--count 120] [--seed N] [TARGET ...]

The viewer's folder holds render.mjs, godot.sh and their npm packages. Each seeded material is put
on thirteen flat squares, tilted and lit as in the check. The engines' pictures stay in the cache.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import print_table

from gltf_brdf.brdf.algebra import vector
from gltf_brdf.brdf.formulas import SPEC
from gltf_brdf.brdf.material import Shading, emission
from gltf_brdf.engines import TARGETS, engine_of
from gltf_brdf.gltf import document, materials, scene
from gltf_brdf.gltf.surface import Points
from gltf_brdf.verify.compare.gap import PLAINLY_VISIBLE
from gltf_brdf.verify.compare.metric import broad_loss, rms_difference
from gltf_brdf.verify.explain.engine import gap_findings, loader_findings, shading_gap
from gltf_brdf.verify.options import DEFAULT_TOLERANCE, VerifyOptions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from engine_materials import Recipe
from gltf_files import File, material

SIDE, TILE = 6, 24
"""A sheet has so many materials along each side, and a material so many pixels."""

APART = 4 * SIDE
"""Between the sheet's copies for one setup and the next."""

EYE = vector(0, 0, 1)
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1.0]])

# As in the check: the eye's zenith and azimuth, the half vector's (degrees), the light's intensity
# (negative from behind), and the exposure of emission.
# fmt: off
TABLE = np.array([
    (20,   0,  0,   0,  0.1, 1),
    (65, 100,  0,   0,  0.1, 1),
    (35, 200,  3,  20,  0.5, 1 / 4),
    (55, 300,  6,  30,  1.0, 1),
    (25,  50, 12, 140,  1.0, 1 / 16),
    (70, 150, 10, 150,  1.0, 1),
    (45, 250, 22, 340,  1.0, 1 / 4),
    (15,  80, 25, 260,  1.0, 1),
    (40, 330, 42,   0,  1.0, 1 / 64),
    (70, 220, 64, 240,  1.0, 1),
    (81,  40, 79,  44,  0.7, 1),
    (6,   20,  1, 110, -0.1, 1),
    (12, 170,  9, 280, -1.0, 1 / 4),
])
# fmt: on
SETUPS, INTENSITY, EXPOSURE = range(len(TABLE)), np.pi * abs(TABLE[:, 4:5]), TABLE[:, 5:]


def direction(angles):
    zenith, azimuth = np.radians(angles)
    sine = np.sin(zenith)
    return np.float32([sine * np.cos(azimuth), sine * np.sin(azimuth), np.cos(zenith)]).astype(
        float
    )


def turned(setup):
    """The rotation that brings a setup's eye to +Z, where the viewer's camera is."""
    view = direction(TABLE[setup, :2])
    side = np.cross([0, 0, 1], view)
    side /= np.linalg.norm(side)
    return np.array([np.cross(side, view), side, view])


def light_of(setup):
    view, half = direction(TABLE[setup, :2]), direction(TABLE[setup, 2:4])
    return turned(setup) @ ((2 * (view @ half) * half - view) * (1, 1, np.sign(TABLE[setup, 4])))


def squares(recipe, cell):
    """One for each setup. On the screen each fills its cell, whatever its tilt."""
    parts = []
    for setup in SETUPS:
        tangent, bitangent, normal = turned(setup).T
        corners = np.c_[CORNERS, -(CORNERS @ normal[:2]) / normal[2]]
        centre = np.array([2 * (cell % SIDE) + 1 + setup * APART, -2 * (cell // SIDE) - 1, 0])
        flat = np.c_[corners @ tangent, corners @ bitangent]
        parts.append(
            {"POSITION": corners + centre, "NORMAL": [normal] * 4}
            | recipe.attributes(flat, [[*tangent, 1]] * 4)
            | {"indices": np.array([0, 1, 2, 0, 2, 3]) + 4 * setup}
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def write_sheet(seeds, folder):
    file = File()
    for cell, seed in enumerate(seeds):
        recipe = Recipe(file, seed)
        file.show(squares(recipe, cell), recipe.json | {"name": str(seed)})
    wall = np.c_[CORNERS * APART * (len(SETUPS) + 1), [-8] * 4]  # for glass to show
    black = material((0, 0, 0), unlit={})
    file.show({"POSITION": wall, "NORMAL": [[0, 0, 1]] * 4, "indices": [0, 1, 2, 0, 2, 3]}, black)
    used = sorted(set(re.findall(r'"((?:KHR|EXT)_\w+)"', json.dumps(file.json))))
    file.json["extensionsUsed"] = used
    if "EXT_texture_webp" in used:
        file.json["extensionsRequired"] = ["EXT_texture_webp"]
    return file.save(folder / f"{hashlib.sha1(file.glb()).hexdigest()[:12]}.glb")


def grouped(seeds):
    """Glass has sheets of its own, or it would show its opaque neighbours."""
    glass = [seed for seed in seeds if Recipe(File(), seed).is_glass]
    groups = [seed for seed in seeds if seed not in glass], glass
    return [
        group[start : start + SIDE**2]
        for group in groups
        for start in range(0, len(group), SIDE**2)
    ]


def run_viewer(viewer, target, jobs, listed):
    """A job that fails leaves no output. `listed` is where the list of jobs may be written."""
    listed.write_text(json.dumps(jobs))
    renderer = "three" if target == "model-viewer" else target
    web = ["node", viewer / "render.mjs", "--renderer", renderer, "--jobs"]
    command = [viewer / "godot.sh"] if target == "godot" else web
    subprocess.run([*command, listed], check=False, stdout=sys.stderr)


def draw(viewer, target, sheets):
    """For each sheet, (lamp on and off, 3, setups, pixels, pixels), or None if it crashes."""

    def job(sheet, setup, lamp, name):
        return {
            "file": str(sheet),
            "out": str(sheet.with_suffix(f".{target}.{name}.f32")),
            "light": (light_of(setup) * lamp).tolist(),
            "size": SIDE * TILE,
            "extent": SIDE,
            "center": [SIDE + setup * APART, -SIDE, 0],
        }

    jobs = {s: [job(s, i, on, f"{i}.{on}") for on in (1, 0) for i in SETUPS] for s in sheets}
    if new := [sheet for sheet in sheets if not sheet.with_suffix(f".{target}.tried").exists()]:
        # Babylon.js has not set glass up by its first frame.
        waiting = [one for sheet in new for one in (job(sheet, 0, 1, "first"), *jobs[sheet])]
        run_viewer(viewer, target, waiting, new[0].with_name(f"{target}.json"))
        for sheet in new:
            sheet.with_suffix(f".{target}.tried").touch()

    def read(sheet):
        if not all(Path(job["out"]).exists() for job in jobs[sheet]):
            return None
        pictures = np.nan_to_num([np.fromfile(job["out"], "<f4") for job in jobs[sheet]])
        shape = 2, len(SETUPS), SIDE * TILE, SIDE * TILE, 4
        return np.moveaxis(pictures.reshape(shape)[..., :3], -1, 1)

    return [read(sheet) for sheet in sheets]


def drawn_sheets(viewer, target, groups, folder):
    """Each sheet with its pictures. One that crashes is halved, down to a black picture of one."""
    sheets, halves = [write_sheet(seeds, folder) for seeds in groups], []
    for seeds, sheet, pictures in zip(groups, sheets, draw(viewer, target, sheets), strict=True):
        if pictures is not None:
            yield sheet, pictures
        elif len(seeds) == 1:
            yield sheet, np.zeros((2, 3, len(SETUPS), TILE, TILE))
        else:
            halves += [seeds[::2], seeds[1::2]]
    if halves:
        yield from drawn_sheets(viewer, target, halves, folder)


def pixel_centres(instance):
    """The points that the pictures show, setup by setup and row by row."""
    y, x = (np.mgrid[:TILE, :TILE].reshape(2, -1) + 0.5) / TILE
    y = 1 - y
    weights = np.where(y > x, [1 - y, x, y - x], [1 - x, x - y, y])
    triangles = np.concatenate([2 * setup + (y > x) for setup in SETUPS])
    return Points(instance, triangles, np.tile(weights, len(SETUPS)))


def predicted(material, formulas, points):
    """The radiance that the lamp causes, and the rest: (3, setups, pixels) each."""
    p = material.at(points)
    light = np.repeat([light_of(setup) for setup in SETUPS], TILE**2, axis=0).T
    parts = Shading(p, light, EYE, formulas).reflected, emission(p, EYE, formulas)
    return [np.broadcast_to(x * p.alpha, light.shape).reshape(3, len(SETUPS), -1) for x in parts]


def loss_between(first, second, counts):
    mine, theirs = (lit * INTENSITY + unlit * EXPOSURE for lit, unlit in (first, second))
    values = rms_difference(mine, np.where(counts, theirs, mine))
    return broad_loss(values, len(values))


@dataclass(frozen=True)
class Outcome:
    """The first three are losses between the engine's picture and another."""

    error: float
    """The predicted picture."""
    damage: float
    """The engine's shading of the material as the file specifies it."""
    difference: float
    """The specification's picture."""
    fails: bool
    is_warned: bool
    name: str


def compare(target, sheet, pictures):
    file, engine, options = document.load(sheet), engine_of(target), VerifyOptions(target=target)
    for cell, instance in enumerate(scene.instances(file, y_up=False)[:-1]):
        specified, points = materials.read(file, cell), pixel_centres(instance)
        row, column = (slice(TILE * i, TILE * (i + 1)) for i in divmod(cell, SIDE))
        on, off = pictures[..., row, column].reshape(2, 3, len(SETUPS), -1)
        loaded = engine.read(specified)
        # Engines light a mapped normal that faces away from the eye, and the formulas do not.
        p = loaded.at(points)
        counts = np.minimum(p.normal[2], p.clearcoat_normal[2]).reshape(len(SETUPS), -1) > 0.1
        others = (loaded, engine.formulas), (specified, engine.formulas), (specified, SPEC)
        losses = (loss_between(predicted(*o, points), (on - off, off), counts) for o in others)
        uses = [(specified, instance)]
        _, findings = loader_findings(uses, options)
        findings += gap_findings(shading_gap(uses, options), target, "the specification")
        severities = {finding.severity for finding in findings}
        yield Outcome(*losses, "error" in severities, "warning" in severities, specified.name)


def row_of(target, outcomes):
    def count(losses):
        return f"{len(losses)} (at most {max(losses):.1f})" if losses else 0

    errors = np.array([outcome.error for outcome in outcomes])
    broken = [o for o in outcomes if o.damage > DEFAULT_TOLERANCE]
    silent = [o.difference for o in outcomes if not (o.fails or o.is_warned)]
    return [
        engine_of(target).title,
        f"{np.sum(errors <= 1)} of {len(errors)}",
        f"{np.median(errors):.2f}",
        len(broken),
        count([o.damage for o in broken if not o.fails]),
        sum(o.fails and o.damage <= DEFAULT_TOLERANCE for o in outcomes),
        count([loss for loss in silent if loss > PLAINLY_VISIBLE]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("viewer", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("targets", nargs="*", default=list(TARGETS)[1:])
    parser.add_argument("--count", type=int, default=120)
    parser.add_argument("--seed", type=int, default=9000, help="the first material's")
    args = parser.parse_intermixed_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    groups = grouped(range(args.seed, args.seed + args.count))
    rows = []
    for target in args.targets:
        drawn = drawn_sheets(args.viewer, target, groups, args.cache.resolve())
        outcomes = [outcome for pair in drawn for outcome in compare(target, *pair)]
        print(target, *(f"{o.name}: {o.error:.1f}" for o in outcomes if o.error > 1), sep="   ")
        rows.append(row_of(target, outcomes))
    header = ["Engine", "Within 1", "Median", "Broken", "Broken, passes", "Sound, fails"]
    print_table([*header, "Differs, no warning"], rows)


if __name__ == "__main__":
    main()
