"""gltf-brdf demo"""

import argparse
from pathlib import Path
from typing import Any

from ..api.demo import DEFAULT_FOLDER, demo
from ..progress import Progress
from .look import add_open
from .terminal import show


def add_parser(commands: Any) -> None:
    summary = "build a small scene, then verify it, fix it, and bake its look and more"
    parser = commands.add_parser("demo", help=summary, description=summary)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="FOLDER",
        help="where to write everything (default: %(default)s)",
    )
    add_open(parser, lambda args: args.output / "look")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace, progress: Progress) -> int:
    result = demo(args.output, progress=progress)
    from ..report.text import render, render_fix

    show(f"== verify\n{render(result.report)}")
    show(f"\n== fix\n{render_fix(result.fixed)}")
    show("\n== outputs")
    width = max(len(str(path)) for path in result.outputs)
    for path, meaning in result.outputs.items():
        show(f"{path!s:<{width}}  {meaning}")
    return 0
