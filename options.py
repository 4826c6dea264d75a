"""How a command's options are declared: once, as the annotated fields of a dataclass.

    size: Annotated[int, Count("The maps' width", most=8192)] = 1024

From that, `api.arguments` checks a value, `cli.options` makes the flag, and `session.properties`
makes Blender's property. A field without a declaration is for the package's own use.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, fields, replace
from functools import cache
from typing import Any


@dataclass(frozen=True)
class Option:
    help: str
    """A sentence without its full stop."""
    _: KW_ONLY
    automatic: str = ""
    """What a default of None stands for, such as "the smallest that passes"."""
    label: str = ""
    """In Blender. By default, the field's name in Title Case."""
    flag: str = ""
    """On the command line. By default, the field's name with hyphens."""
    metavar: str = ""
    name: str = ""
    """The field's, as `declared` fills it in."""
    default: Any = None
    """The field's, as `declared` fills it in."""

    @property
    def noun(self) -> str:
        """What an error calls it."""
        return self.label.lower()


@dataclass(frozen=True, kw_only=True)
class Count(Option):
    """A whole number."""

    least: int = 1
    most: int


@dataclass(frozen=True, kw_only=True)
class Positive(Option):
    """A number above zero."""

    is_length: bool = False


@dataclass(frozen=True, kw_only=True)
class Number(Option):
    least: float
    most: float


@dataclass(frozen=True, kw_only=True)
class Direction(Option):
    """Three numbers, which are scaled to length 1."""

    example: tuple[float, float, float]
    """What Blender's property starts at."""


@dataclass(frozen=True, kw_only=True)
class Text(Option):
    is_path: bool = False


@dataclass(frozen=True, kw_only=True)
class Choice(Option):
    choices: Mapping[str, str]
    """What each name means. A .blend stores the position, so new names go last."""


@dataclass(frozen=True, kw_only=True)
class Choices(Option):
    """Any of some names, or "all". Its flag takes a list with commas."""

    choices: Mapping[str, str]


@dataclass(frozen=True)
class Names(Option):
    """One name or several. Its flag can be repeated."""


@dataclass(frozen=True, kw_only=True)
class Codes(Option):
    """Any of some upper-case codes. Its flag can be repeated, or take a list with commas."""

    choices: tuple[str, ...]


@dataclass(frozen=True)
class ByteSize(Option):
    """A number of bytes, or text such as "5MB"."""


@dataclass(frozen=True)
class Assignments(Option):
    """A dictionary. Its flag takes KEY=VALUE, and can be repeated."""


@cache
def declared(options: Any) -> dict[str, Option]:
    """The options that a dataclass declares, by name."""
    return {
        field.name: replace(
            option,
            name=field.name,
            default=None if field.default is MISSING else field.default,
            label=option.label or field.name.replace("_", " ").title(),
            flag=option.flag or "--" + field.name.replace("_", "-"),
        )
        for field in fields(options)
        for option in getattr(field.type, "__metadata__", ())
    }
