"""Flags for the options that a dataclass declares."""

import argparse
from contextlib import suppress
from typing import Any

from ..options import (
    Assignments,
    ByteSize,
    Choice,
    Choices,
    Codes,
    Count,
    Direction,
    Names,
    Number,
    Option,
    Positive,
    Text,
    declared,
)


def add_options(parser: argparse.ArgumentParser, options: type) -> None:
    for option in declared(options).values():
        keywords = _keywords(option)
        if option.metavar:
            keywords["metavar"] = option.metavar
        text = option.help[0].lower() + option.help[1:]
        if isinstance(option, Choices):
            text += f": all, or any of {', '.join(option.choices)}"
            text += f" (default: {','.join(option.default)})"
        elif "action" in keywords:
            text += "; repeatable"
        elif default := option.automatic or option.default:
            text += f" (default: {default})"
        parser.add_argument(option.flag, dest=option.name, help=text.replace("%", "%%"), **keywords)


def given(args: argparse.Namespace, options: type) -> dict[str, Any]:
    """The flags that were given, as keyword arguments of the API."""
    return {name: value for name in declared(options) if (value := getattr(args, name)) is not None}


def assignment(text: str) -> tuple[str, Any]:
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


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def _keywords(option: Option) -> dict[str, Any]:
    match option:
        case Count():
            return {"type": int, "metavar": "N"}
        case Direction():
            return {"type": numbers, "metavar": "X,Y,Z"}
        case Text():
            return {"metavar": "NAME"}
        case Choices():
            return {"type": _words, "metavar": "A,B"}
        case Positive() | Number():
            return {"type": float, "metavar": "X"}
        case Choice():
            return {"choices": option.choices}
        case Codes():
            return {"action": "extend", "type": _words, "metavar": "CODE"}
        case Names():
            return {"action": "append", "metavar": "NAME"}
        case ByteSize():
            return {"metavar": "SIZE"}
        case Assignments():
            return {"action": "append", "type": assignment, "metavar": "KEY=VALUE"}
    raise NotImplementedError(option)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()
