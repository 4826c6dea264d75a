"""The nodes that KHR_node_visibility hides, each with all its descendants."""

import re

from . import schema
from .animated import POINTER
from .document import Document
from .extensions import VISIBILITY

_SWITCH = re.compile(rf"/nodes/(\d{{1,9}})/extensions/{VISIBILITY}/visible")


def hidden(document: Document) -> set[int]:
    """Those that start hidden."""
    if VISIBILITY not in document.member("extensionsUsed", list[str], []):
        return set()

    def is_visible(index: int) -> bool:
        node, where = document.get("nodes", index), document.where("nodes", index)
        body = schema.extension(
            schema.member(node, "extensions", dict, {}, where), VISIBILITY, where
        )
        return schema.member(body, "visible", bool, True, where)

    return {index for index in range(document.count("nodes")) if not is_visible(index)}


def switched(document: Document) -> set[int]:
    """Those that an animation shows or hides."""
    found = set()
    for index in range(document.count("animations")):
        where = document.where("animations", index)
        animation = document.get("animations", index)
        for channel in schema.member(animation, "channels", list[dict], [], where):
            target = schema.member(channel, "target", dict, {}, where)
            body = schema.extension(
                schema.member(target, "extensions", dict, {}, where), POINTER, where
            )
            if match := _SWITCH.fullmatch(schema.member(body, "pointer", str, "", where)):
                found.add(int(match[1]))
    return found


def never_shown(document: Document) -> set[int]:
    at_first = hidden(document)
    return at_first and at_first - switched(document)
