"""The words and numbers that every form of a report shares."""

import re
from collections.abc import Iterable, Sequence

from ..engines import engine_of
from ..verify.result import FileResult, Finding, Sizes

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NAMED = 5


def printable(text: str) -> str:
    """Without control characters, those that reorder text among them, and
    without what UTF-8 or XML cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def number(loss: float | None) -> str:
    return "unknown" if loss is None else f"{loss:.1f}"


def percent(share: float) -> str:
    return f"{100 * share:.0f} %" if share >= 0.0995 else f"{100 * share:.2g} %"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


def density(texels_per_metre: float | None) -> str:
    if texels_per_metre is None:
        return "unknown"
    return f"{texels_per_metre:,.0f}" if texels_per_metre >= 10 else f"{texels_per_metre:.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def quoted(names: Sequence[str]) -> str:
    return some_of([f'"{name}"' for name in names])


def severity(finding: Finding) -> str:
    return "ignored" if finding.is_ignored else finding.severity


def describe(finding: Finding) -> str:
    """A material's finding in one sentence, without its remedy."""
    return f"{finding.input}: {finding.message}"


def sentence(finding: Finding) -> str:
    """The same for a finding about the whole file, which has no input."""
    message = finding.message
    return message if message.startswith("glTF") else message[:1].upper() + message[1:]


def target_title(target: str) -> str:
    return engine_of(target).title


def file_errors(files: Iterable[FileResult]) -> int:
    return sum(finding.severity == "error" for file in files for finding in file.findings)


def totals(sizes: Sizes) -> str:
    text = f"{size(sizes.bytes)}, {counted(sizes.triangles, 'triangle')}"
    if not sizes.textures:
        return f"{text}, no textures"
    textures = f"{counted(len(sizes.textures), 'texture')} of {size(sizes.texture_bytes)}"
    return f"{text}, {textures} ({size(sizes.gpu_bytes)} on the GPU)"
