"""Lets other add-ons' hooks see an export's real paths, while the exporter writes to a stage."""

from collections.abc import Callable
from typing import Any

from .stage import StagedExport

Settings = dict[str, Any]

_EXTENSIONS, _AFTER_WRITING = "gltf_user_extensions", "post_export_hook"


class _EveryHook:
    """A user extension that answers each hook before the file is written in the same way."""

    def __init__(self, action: Callable[[Settings], None]) -> None:
        self._action = action

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name in (_AFTER_WRITING, "is_critical") or name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments: self._action(arguments[-1])


def divert_between_hooks(settings: Settings, stage: StagedExport, first: object) -> None:
    """From `pre_export_hook`: has the paths switched before and after each later foreign hook.

    The extension `first` is moved ahead of the others, to deliver the file before they look for it.
    """
    depth = 1  # The other add-ons' `pre_export_hook` and first callbacks come before any switch.

    def enter(settings: Settings) -> None:
        nonlocal depth
        depth += 1  # A hook that has the exporter gather a texture sets off more hooks.
        if depth == 1:
            stage.undivert(settings)

    def leave(settings: Settings) -> None:
        nonlocal depth
        depth -= 1
        if depth == 0:
            stage.divert(settings)

    extensions = [first]
    for one in settings[_EXTENSIONS]:
        if _is_foreign(one):
            extensions += [_EveryHook(enter), one, _EveryHook(leave)]
        elif one is not first:
            extensions.append(one)
    settings[_EXTENSIONS] = extensions
    settings["pre_export_callbacks"] = [*settings["pre_export_callbacks"], leave]
    settings["post_export_callbacks"] = [enter, *settings["post_export_callbacks"], leave]


def await_the_file(settings: Settings) -> bool:
    """Whether another add-on will look for the file as soon as the export ends."""
    return any(_is_foreign(one) and hasattr(one, _AFTER_WRITING) for one in settings[_EXTENSIONS])


def _is_foreign(extension: object) -> bool:
    return not type(extension).__module__.startswith(f"{__package__}.")
