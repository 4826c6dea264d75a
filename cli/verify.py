"""gltf-brdf verify"""

import argparse
from pathlib import Path
from typing import Any

from ..api.verify import verify
from ..progress import Progress
from ..verify.options import VerifyOptions
from .options import add_options, given
from .terminal import show


def add_parser(commands: Any) -> None:
    summary = "measure whether each material survives glTF export, and say why not"
    parser = commands.add_parser("verify", help=summary, description=summary)
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help=".blend or glTF files, or folders of .blend files",
    )
    add("--against", type=Path, metavar="FILE.glb", help="check what this file has lost of PATH")
    add("--jobs", type=int, default=1, metavar="N", help="check N files at once (default: 1)")
    add_check_options(parser)
    parser.set_defaults(run=run)


def add_check_options(parser: argparse.ArgumentParser) -> None:
    """The options that `verify` and `fix` share."""
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="write the report as JSON")
    add("--html", type=Path, metavar="FILE", help="write the report as one page with pictures")
    add("--junit", type=Path, metavar="FILE", help="write the report as JUnit XML")
    add_options(parser, VerifyOptions)


def check_options(args: argparse.Namespace) -> dict[str, Any]:
    """The shared options, as keyword arguments of the API."""
    return {"json": args.json, "html": args.html, "junit": args.junit} | given(args, VerifyOptions)


def run(args: argparse.Namespace, progress: Progress) -> int:
    report = verify(
        args.paths, against=args.against, jobs=args.jobs, progress=progress, **check_options(args)
    )
    from ..report.text import render

    show(render(report))
    return report.exit_status
