"""Whichever write of whichever command fails, the old output is whole and nothing is left."""

import errno
import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import bpy
import pytest
from gltf_files import png
from shell_scenes import add_plane, link_base_color, save, workers_in

from gltf_brdf import api, worker
from gltf_brdf.blendfile import save_blend
from gltf_brdf.cli import main
from gltf_brdf.worker import Job, child

OLD = b"the last output"

COMMANDS = {
    "verify": "verify a.blend --json out/a.json --junit out/a.xml",
    "fix .glb": "fix a.blend -o out/a.glb",
    "fix .gltf": "fix a.blend -o out/a.gltf",
    "fix .blend": "fix a.blend -o out/a.blend",
    "bake lut": "bake lut -o out/a.exr --size 8",
    "bake slice": "bake slice -o out --size 16",
    "bake environment": "bake environment a.blend -o out/a.ktx2 --size 8",
    "bake surface": "bake surface a.blend -o out --size 8 --maps specular",
}

watchers = []
"""Each is called before this process opens a file in the folder `out` to write, or renames one."""


def on_event(event, arguments):
    if watchers and event in ("open", "os.rename"):
        is_write = event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_write and not isinstance(arguments[0], int) and "out" in Path(arguments[0]).parts:
            watchers[0](event)


sys.addaudithook(on_event)


def held(folder):
    """All that is in a folder, hidden or not."""
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def blend(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_plane("Good")
    scene.world = bpy.data.worlds.new("World")
    return save(tmp_path / "a.blend")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_write_fails_in_turn(command, blend, monkeypatch, capsys):
    monkeypatch.setattr(child, "serving", True)  # The jobs run in this Blender, to be watched.
    words = COMMANDS[command].split()
    assert main(words) == 0
    files = [path for path, data in held("out").items() if data]

    for failing in count():
        for file in files:
            file.write_bytes(OLD)
        before, moments = held("out"), []

        def fill_the_disk(event, failing=failing, moments=moments):
            moments.append([file.read_bytes() for file in files])
            if len(moments) == failing + 1 or (len(moments) > failing and event == "open"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        watchers.append(fill_the_disk)
        try:
            status = main(words)
        finally:
            watchers.clear()
        if len(moments) <= failing:
            break
        assert (status, held("out")) == (2, before)
        assert "No space left" in capsys.readouterr().err

    assert (status, held("out").keys()) == (0, before.keys())
    assert failing >= len(files) > 0
    # A kill before any of the writes would have left each file old or new, and never in between.
    for moment in moments:
        assert all(
            data in (OLD, file.read_bytes()) for data, file in zip(moment, files, strict=True)
        )


KILLED = """
import os, sys
from gltf_brdf.cli import main

left = int(sys.argv[1])
def kill(event, arguments):
    global left
    is_write = event == "os.rename" or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and ".gltf-brdf-" in str(arguments[0]):
        left -= 1
        if left < 0:
            os._exit(9)  # As after a kill, nothing more runs.

sys.addaudithook(kill)
sys.exit(main(sys.argv[2:]))
"""


def test_a_command_that_is_killed_at_each_write_leaves_nothing(tmp_path):
    output = tmp_path / "out" / "a.exr"
    output.parent.mkdir()
    output.write_bytes(OLD)
    words = ["bake", "lut", "--size", "8", "-o", output]
    for failing in count():
        script = [sys.executable, "-c", KILLED, str(failing), *words]
        if not subprocess.run(script, cwd=tmp_path, capture_output=True).returncode:
            break
        deadline = time.monotonic() + 30
        while list(output.parent.glob(".*")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert output.read_bytes() == OLD
    assert failing >= 2
    assert output.read_bytes().startswith(b"v/1\x01")


def stall_while_saving(output, progress):
    """Blender saves to NAME@ at first. If that is a pipe, it waits for a reader."""
    bpy.app.handlers.save_pre.append(lambda name, *_: os.mkfifo(f"{name}@") or progress(0.5, name))
    save_blend(output)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pipes among its files")
def test_a_worker_that_is_killed_while_saving_leaves_nothing(temp, tmp_path, monkeypatch):
    folders = (Path(__file__).parent, Path(__file__).parents[1])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    output = tmp_path / "o.blend"
    output.write_bytes(OLD)
    with pytest.raises(api.BrdfError, match="was killed"):
        worker.run(Job(stall_while_saving, output), lambda *_: workers_in(temp)[0].kill())
    assert held(tmp_path) == {output: OLD, temp: False}


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a small disk")
@pytest.mark.parametrize(
    ("command", "room", "cause"),
    [
        ("fix a.blend -o small/a.blend", "32k", "cannot write {}/small/a.blend: only a part"),
        ("bake lut --size 128 -o a.exr", "8k", "cannot write {}/small/a.exr: No space left"),
    ],
    ids=["a scene", "through a link"],
)
def test_a_disk_that_fills_keeps_the_old_file(command, room, cause, blend, tmp_path):
    """The small disk is mounted in a private namespace, and goes with the command."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    Path("small").mkdir()
    mounting = f"mount -t tmpfs -o size={room} tmpfs small"
    if subprocess.run(["env", *private, mounting], capture_output=True).returncode:
        pytest.skip("this machine does not let a user mount a tmpfs")
    name = Path(command.split()[-1]).name
    Path("a.exr").symlink_to("small/a.exr")
    before = held(".")
    script = f'{mounting} && echo old > small/{name} && "$@"; echo $?; ls -A small; cat small/*'
    words = [sys.executable, "-m", "gltf_brdf", *command.split()]

    done = subprocess.run([*private, script, "sh", *words], capture_output=True, text=True)

    assert done.stdout.split() == ["2", name, "old"]
    assert cause.format(tmp_path) in done.stderr
    assert held(".") == before


def test_a_report_does_not_replace_an_image_of_the_scene(scene, tmp_path):
    wood = tmp_path / "wood.png"
    wood.write_bytes(data := png([[(200, 100, 0)]]))
    link_base_color(add_plane("Wood"), "ShaderNodeTexImage").image = bpy.data.images.load(str(wood))
    with pytest.raises(api.BrdfError, match="would overwrite the input"):
        api.verify(save(tmp_path / "a.blend"), json=wood)
    assert wood.read_bytes() == data


def test_a_report_does_not_replace_the_buffer_of_the_model(scene, tmp_path):
    add_plane("Good")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.gltf"), export_format="GLTF_SEPARATE")
    before = held(tmp_path)
    with pytest.raises(api.BrdfError, match="would overwrite the input"):
        api.verify(tmp_path / "a.gltf", json=tmp_path / "a.bin")
    assert held(tmp_path) == before
