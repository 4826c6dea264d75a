"""A call to be made in a background Blender."""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

from ..progress import Progress

P = ParamSpec("P")
T = TypeVar("T")


class Job(Generic[T]):
    """A module-level function and its arguments, which are pickled, as is its result.

    The function also takes `progress: Progress = silent`, and may wreck that Blender's scene. It
    imports what needs bpy or numpy in its body, so that naming it costs the parent nothing.
    """

    def __init__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._function: Callable[..., T] = function
        self._args: tuple[Any, ...] = args
        self._kwargs: dict[str, Any] = kwargs

    def __call__(self, progress: Progress) -> T:
        return self._function(*self._args, progress=progress, **self._kwargs)
