"""JSON values to pygltflib's objects, checked against the types that those declare.

pygltflib's own loader decodes a whole file, at half a millisecond an object, and lets wrong types
through. This decodes one object when it is needed.
"""

import dataclasses
import reprlib
from collections.abc import Callable
from functools import cache
from typing import Any, Union, get_args, get_origin, get_type_hints

import pygltflib

from ..errors import BrdfError

LARGEST = 3.4e38
"""glTF's numbers end up as float32."""

_NOUNS = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a finite number",
    str: "text",
    list: "a list",
    dict: "an object",
}


def decode(kind: Any, value: Any, where: str) -> Any:
    """`value` as a `kind`: a type hint or a pygltflib class. `where` names it in errors."""
    return _decoder(kind)(value, where)


def member(owner: dict[str, Any], key: str, kind: Any, default: Any, where: str) -> Any:
    """One member of a JSON object, or `default` when it is absent."""
    value = owner.get(key)
    return default if value is None else decode(kind, value, f"{where}.{key}")


def extension(extensions: dict[str, Any] | None, name: str, where: str) -> dict[str, Any]:
    """The body of one extension, which is empty when it is absent."""
    return member(extensions or {}, name, dict, {}, where)


def sized(numbers: list[float] | None, default: tuple[float, ...], where: str) -> tuple[float, ...]:
    """A vector that must be as long as its default."""
    if numbers is None:
        return default
    if len(numbers) != len(default):
        raise BrdfError(f"{where} must have {len(default)} numbers, not {len(numbers)}")
    return tuple(numbers)


def _plain(kind: type, value: Any, where: str) -> Any:
    if kind in (int, float):
        if type(value) in (int, float) and abs(value) <= LARGEST:
            if kind is float:
                return float(value)
            if value >= 0 and value == int(value):  # JSON may write 2 as 2.0
                return int(value)
    elif type(value) is kind:
        return value
    raise BrdfError(f"{where} must be {_NOUNS[kind]}, not {reprlib.repr(value)}")


@cache
def _decoder(kind: Any) -> Callable[[Any, str], Any]:
    if kind is pygltflib.Attributes:  # it knows only the first set of each attribute
        return _decoder(dict[str, int])
    if kind in _NOUNS:
        return lambda value, where: _plain(kind, value, where)
    if kind is Any:
        return lambda value, where: value
    if dataclasses.is_dataclass(kind):
        return _object_decoder(kind)

    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        return _decoder(arguments[0])
    inner = _decoder(arguments[-1])
    if origin is list:
        return lambda value, where: [inner(item, where) for item in _plain(list, value, where)]
    return lambda value, where: {
        key: inner(item, where) for key, item in _plain(dict, value, where).items()
    }


def _object_decoder(kind: Any) -> Callable[[Any, str], Any]:
    hints = get_type_hints(kind)
    members = {key: _decoder(hint) for key, hint in hints.items() if key != "extras"}
    required = [key for key, hint in hints.items() if get_origin(hint) is not Union]
    if kind is pygltflib.Image:  # it declares as required what are really alternatives
        required = []

    def decode_object(value: Any, where: str) -> Any:
        given = {
            key: members[key](item, f"{where}.{key}")
            for key, item in _plain(dict, value, where).items()
            if key in members and item is not None
        }
        for key in required:
            if key not in given:
                raise BrdfError(f"{where} has no {key}")
        return kind(**given)

    return decode_object
