"""What users are meant to see: one exception, and the messages of `warnings.warn`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class BrdfError(Exception):
    """Bad input or a failed job. The message is one line that names the cause."""


@contextmanager
def collecting_warnings(messages: list[str]) -> Iterator[None]:
    """Adds to `messages` what the block warns users of, unless it is there already."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)  # An earlier job may have said the same.
        try:
            yield
        finally:
            told = (str(one.message) for one in caught if issubclass(one.category, UserWarning))
            messages[:] = dict.fromkeys([*messages, *told])
