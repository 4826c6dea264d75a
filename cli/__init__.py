"""The command line: `gltf-brdf ...`, `python -m gltf_brdf ...` and `blender -c gltf_brdf ...`."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NoReturn

from ..errors import BrdfError
from ..progress import silent
from .terminal import clear_progress, draw_progress, showing_warnings

COMMANDS = ("demo", "verify", "fix")
BAKES = ("look", "surface", "slice", "lut", "environment")

_EXIT_STATUS = "exit status: 0 all passed; 1 something failed; 2 something could not be checked"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # As in Python 3.14, so that the vector in `--light -1,0,1` is not taken for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None, prog: str = "gltf-brdf") -> int:
    """Runs one command and returns its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Names come in any script.
    try:
        args = _parser(prog).parse_args(argv)
        with showing_warnings():
            status = _run(args)
        if afterwards := getattr(args, "afterwards", None):  # It may never end by itself.
            afterwards(args)
        return status
    except SystemExit as stop:  # From argparse. Blender's `-c` wants a return value.
        return int(stop.code or 0)
    except BrdfError as error:
        print(f"{prog}: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print(f"{prog}: error: out of memory", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{prog}: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has left. Python would flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except Exception:  # A bug. Python's own status, 1, would say that a material failed.
        sys.excepthook(*sys.exc_info())
        return 2


def _run(args: argparse.Namespace) -> int:
    if not sys.stderr.isatty():
        return args.run(args, silent)
    # What the command prints is held back until the progress line is gone.
    text = io.StringIO()
    try:
        with redirect_stdout(text):
            return args.run(args, draw_progress)
    finally:
        clear_progress()
        print(text.getvalue(), end="", flush=True)


def _parser(prog: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=prog,
        description="Check, repair and bake Blender materials against glTF's own formulas.",
        epilog=_EXIT_STATUS,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _add_commands(commands, COMMANDS)
    summary = "bake a scene's look for the web, or glTF's BRDFs into textures"
    bake = commands.add_parser("bake", help=summary, description=summary)
    _add_commands(bake.add_subparsers(title="bakes", metavar="KIND", required=True), BAKES)
    return parser


def _add_commands(commands: Any, names: Sequence[str]) -> None:
    for name in names:
        importlib.import_module(f".{name}", __name__).add_parser(commands)
