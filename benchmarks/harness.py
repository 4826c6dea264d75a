"""Times commands as whole processes and prints how they compare. It needs a POSIX system."""

import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

Command = Sequence[object]

GLTF_BRDF = (sys.executable, "-m", "gltf_brdf")
"""The start of our own command, in the Python that runs the benchmark."""

# A process starts with the peak memory of its parent. So the command gets a parent that is small.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
seconds = time.perf_counter() - start
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    """User and system time, with that of the children which the command waited for."""
    peak_bytes: int
    """The peak resident memory of the largest process: the command or one of those children."""


def run(command: Command, statuses: Iterable[int] = (0,)) -> Run:
    """Runs a command once. Any other exit status ends the benchmark with the command's output."""
    words = [str(word) for word in command]
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *words]
    done = subprocess.run(launch, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode or int(done.stdout.split()[0]) not in statuses:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    _, seconds, cpu_seconds, peak = done.stdout.split()
    return Run(float(seconds), float(cpu_seconds), int(peak) * _RSS_UNIT)


def race(
    commands: Mapping[str, Command], repeats: int = 3, statuses: Iterable[int] = (0,)
) -> dict[str, Run]:
    """The fastest run of each command. They take turns, so that other load hits them alike."""
    rounds = [{name: run(c, statuses) for name, c in commands.items()} for _ in range(repeats)]
    return {name: min((r[name] for r in rounds), key=lambda r: r.seconds) for name in commands}


def print_ratios(runs: Mapping[str, Run], **columns: Mapping[str, str]) -> None:
    """A table of runs and their speed against the first. Each keyword adds a column, by name."""
    baseline = next(iter(runs.values()))
    rows = [
        [
            name,
            f"{r.seconds:.2f} s",
            f"{r.cpu_seconds:.2f} s",
            f"{r.peak_bytes / 1e6:.0f} MB",
            f"{baseline.seconds / r.seconds:.1f}x",
            *(column.get(name, "") for column in columns.values()),
        ]
        for name, r in runs.items()
    ]
    extra = [name.replace("_", " ").capitalize() for name in columns]
    print_table(["Command", "Time", "CPU", "Peak memory", "Speed", *extra], rows)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the docs."""
    lines = [header, ["---"] * len(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
    print(flush=True)
