"""The one exception that users are meant to see."""


class BrdfError(Exception):
    """Bad input or a failed job. The message is one line that names the cause."""
