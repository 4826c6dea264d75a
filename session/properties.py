"""Blender's properties for the options that a dataclass declares."""

from collections.abc import Callable
from typing import Any, TypeVar

from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ..options import (
    ByteSize,
    Choice,
    Choices,
    Count,
    Direction,
    Number,
    Option,
    Positive,
    Text,
    declared,
)

Class = TypeVar("Class", bound=type)
Update = Callable[[], None]

_SPELLINGS = {
    "gltf": "glTF",
    "three": "three.js",
    "model-viewer": "model-viewer",
    "playcanvas": "PlayCanvas",
    "webp": "WebP",
    "ktx2": "KTX2",
}
_ACRONYMS = ("png", "exr", "ggx", "brdf", "ior", "glb")


def with_options(
    options: type, *names: str, flags: frozenset[str] = frozenset(), update: Update | None = None
) -> Callable[[Class], Class]:
    """Gives an operator or property group a property for each of the named options."""

    def decorate(cls: Class) -> Class:
        for name in names:
            cls.__annotations__[name] = property_for(declared(options)[name], flags, update)
        return cls

    return decorate


def given(properties: Any, options: type) -> dict[str, Any]:
    """The options that have been set on `properties`, as keyword arguments of the API.

    The sidebar's fields reach an operator as its last-used values, which Blender calls ghosts.
    """
    return {
        name: _value(option, getattr(properties, name))
        for name, option in declared(options).items()
        if name in properties.bl_rna.properties and properties.is_property_set(name, ghost=False)
    }


def property_for(
    option: Option, flags: frozenset[str] = frozenset(), update: Update | None = None
) -> Any:
    """A property cannot hold None, so 0 or an empty field stands for it."""
    text = option.help
    if option.automatic and not isinstance(option, Choice | Direction):
        text += (
            f". {'Empty' if isinstance(option, ByteSize | Text) else '0'} means {option.automatic}"
        )
    common: dict[str, Any] = {"name": option.label, "description": text, "options": {*flags}}
    if update:
        common["update"] = lambda owner, context: update()
    if option.default is not None:
        common["default"] = option.default
    match option:
        case Count():
            return IntProperty(min=0, soft_max=option.most, **common)
        case Positive(is_length=True):
            return FloatProperty(
                min=0, soft_max=0.1, step=0.1, precision=4, unit="LENGTH", **common
            )
        case Positive():
            return FloatProperty(min=0.01, soft_max=10, precision=1, **common)
        case Number():
            return FloatProperty(min=option.least, max=option.most, precision=1, step=50, **common)
        case Direction():
            return FloatVectorProperty(default=option.example, subtype="XYZ", **common)
        case Choice():
            return EnumProperty(items=_items(option), **common)
        case Choices():
            common |= {"default": set(option.default), "options": {*flags, "ENUM_FLAG"}}
            return EnumProperty(items=_items(option), **common)
        case Text(is_path=True):
            common["options"] = {*flags, "PATH_SUPPORTS_BLEND_RELATIVE"}
            return StringProperty(subtype="FILE_PATH", **common)
        case ByteSize() | Text():
            return StringProperty(**common)
    raise NotImplementedError(option)


def _items(option: Choice | Choices) -> list[tuple[str, str, str]]:
    return [(name, title(name), meaning) for name, meaning in option.choices.items()]


def _value(option: Option, stored: Any) -> Any:
    if isinstance(option, Choices):
        return [name for name in option.choices if name in stored]
    if isinstance(option, Direction):
        return stored[:]
    if isinstance(stored, float):
        stored = float(f"{stored:.6g}")  # It was rounded to a float32.
    return (stored or None) if option.automatic else stored


def title(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ").split()
    return " ".join(w.upper() if w in _ACRONYMS else _SPELLINGS.get(w, w.title()) for w in words)
