"""gltf-brdf verify"""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..api.verify import verify
from ..brdf.formulas import FORMULAS
from ..progress import Progress
from ..verify.options import DEFAULT_TOLERANCE
from .terminal import show


def add_parser(commands: Any) -> None:
    summary = "measure whether each material survives glTF export, and say why not"
    parser = commands.add_parser("verify", help=summary, description=summary)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help=".blend files, or folders to search")
    add("--against", type=Path, metavar="FILE.glb", help="check this export, not a fresh one")
    add("--jobs", type=int, default=1, metavar="N", help="check N files at once (default: 1)")
    add_check_options(parser)
    parser.set_defaults(run=run)


def add_check_options(parser: argparse.ArgumentParser) -> None:
    """The options that `verify` and `fix` share."""
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="write the report as JSON")
    add("--html", type=Path, metavar="FILE", help="write the report as one page with pictures")
    add("--junit", type=Path, metavar="FILE", help="write the report as JUnit XML")
    add(
        "--formulas",
        choices=FORMULAS,
        default="spec",
        help="the formula set for the model gap and the pictures (default: spec)",
    )
    add(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        metavar="X",
        help="the largest export loss that passes; 1 is barely visible (default: %(default)s)",
    )
    repeatable = parser.add_argument_group("options that can be repeated").add_argument
    repeatable(
        "--ignore",
        action="extend",
        type=lambda codes: codes.replace(",", " ").split(),
        default=[],
        metavar="CODE",
        help="report this finding as a note, which fails nothing",
    )
    repeatable(
        "--export-option",
        action="append",
        type=export_option,
        default=[],
        metavar="KEY=VALUE",
        help="an argument of bpy.ops.export_scene.gltf, such as export_apply=true",
    )
    repeatable("--material", action="append", metavar="NAME", help="only this material")
    repeatable("--object", action="append", metavar="NAME", help="only this object")


def check_options(args: argparse.Namespace) -> dict[str, Any]:
    """The shared options, as keyword arguments of the API."""
    same = ("json", "html", "junit", "formulas", "tolerance", "ignore")
    return {name: getattr(args, name) for name in same} | {
        "export_options": dict(args.export_option),
        "materials": args.material,
        "objects": args.object,
    }


def export_option(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is true, false, a number, or text, which may be in quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    if value.lower() in ("true", "false"):
        return key, value.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return key, number(value)
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return key, value[1:-1] if quoted else value


def run(args: argparse.Namespace, progress: Progress) -> int:
    report = verify(
        args.paths, against=args.against, jobs=args.jobs, progress=progress, **check_options(args)
    )
    from ..report.text import render

    show(render(report))
    return report.exit_status
