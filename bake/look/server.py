"""Serves a folder to this computer alone, since a browser will not load a model from a file.

Blender allows no thread that outlives a call, so this file also runs alone, as the server.
"""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

_LOOPBACK = "127.0.0.1"


class Server:
    """It runs until it is closed, or until this process ends."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, folder.absolute()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdout
        self.url = self._process.stdout.readline().decode().strip()
        """Empty if it could not start."""

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        self._process.communicate()


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript"}  # noqa: RUF012  Windows may call it plain text.

    def send_head(self) -> Any:
        # Another site can point its own name at this address, and would then read the folder.
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            return self.send_error(403)
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # A new bake shows on the next load.
        super().end_headers()


if __name__ == "__main__":
    server = ThreadingHTTPServer((_LOOPBACK, 0), partial(_Handler, directory=sys.argv[1]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://{_LOOPBACK}:{server.server_port}/", flush=True)
    sys.stdin.read()  # The pipe closes when the parent closes it, or dies.
