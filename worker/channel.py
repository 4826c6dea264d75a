"""How a worker and its parent talk: through two files in the worker's scratch folder.

Files, unlike pipes, can be polled on every platform without a thread, and never fill up while
the reader is busy drawing a window.
"""

import pickle
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

JOB_FILE = "job"
MESSAGE_FILE = "messages"

_LENGTH = struct.Struct("<Q")


def send(stream: BinaryIO, kind: str, value: Any) -> None:
    data = pickle.dumps((kind, value))
    stream.write(_LENGTH.pack(len(data)))
    stream.write(data)
    stream.flush()


def receive(stream: BinaryIO) -> Iterator[tuple[str, Any]]:
    """Yields the messages that have arrived whole, and leaves the rest for the next call."""
    while True:
        start = stream.tell()
        header = stream.read(_LENGTH.size)
        length = _LENGTH.unpack(header)[0] if len(header) == _LENGTH.size else None
        if length is None or len(data := stream.read(length)) < length:
            stream.seek(start)
            return
        yield pickle.loads(data)
