"""Compares the check with the plain measurement on generated scenes.

python benchmarks/agreement.py FIRST_SEED LAST_SEED [POINTS_IN_A_FOOTPRINT]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import bpy  # noqa: F401  mathutils exists only after it

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from verdicts import compared, verdict_of


def main(first: int, last: int, points: int = 96) -> None:
    tally = Counter()
    for seed in range(first, last + 1):
        with tempfile.TemporaryDirectory() as folder:
            kind, materials = compared(seed, Path(folder), points=points)
        for name, (loss, *results) in materials.items():
            agrees = all(result.verdict == verdict_of(loss) for result in results)
            tally[verdict_of(loss) if agrees else "disagree"] += 1
            ours = ", ".join(f"{r.verdict} {r.export_loss or 0:.2f}" for r in results)
            mark = "agree" if agrees else "DISAGREE"
            print(f"{mark} {seed} {kind}, {name}: {loss:.2f}; {ours}", file=sys.stderr, flush=True)
    print(dict(tally), file=sys.stderr)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
