"""A killed Blender, Ctrl-C, a full disk or a read-only folder: a clear cause, and nothing left."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from shell_scenes import add_good_and_bad, save, workers_in

from gltf_brdf import api, worker
from gltf_brdf.api.verify import verify_job
from gltf_brdf.outputs import staged
from gltf_brdf.session import background
from gltf_brdf.session.tasks import Run
from gltf_brdf.verify.options import VerifyOptions
from gltf_brdf.worker import Job

COMMAND = [sys.executable, "-m", "gltf_brdf"]

# Windows cannot send Ctrl-C to one process, so the command raises it itself once a file appears.
INTERRUPTIBLE = """
import os, signal, sys, threading, time
from gltf_brdf.cli import main

def press_ctrl_c():
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press_ctrl_c, daemon=True).start()
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def blend(scene, tmp_path):
    add_good_and_bad()
    return save(tmp_path / "scene.blend")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_kill_on_one_file_does_not_stop_the_rest(blend, temp):
    second = save(blend.with_name("second.blend"))
    killed = []

    def kill_once(share, step):
        if not killed:
            killed.extend(workers_in(temp))
            killed[0].kill()

    first, rest = api.verify([blend, second], progress=kill_once).files

    assert "the background Blender" in first.error
    assert [material.verdict for material in rest.materials] == ["fail", "pass"]
    assert not workers_in(temp)
    assert not list(temp.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals to send")
def test_a_crash_is_named(blend, temp):
    def crash(share, step):
        for process in workers_in(temp):
            process.send_signal(signal.SIGSEGV)

    assert "the background Blender crashed" in api.verify(blend, progress=crash).files[0].error


@pytest.mark.parametrize(
    ("fate", "status", "message"),
    [
        ("the worker is killed", 2, "the background Blender"),
        ("Ctrl-C", 130, "interrupted"),
        ("the command is killed", None, ""),
    ],
)
def test_a_kill_during_a_repair_leaves_nothing(fate, status, message, blend, temp):
    output, key = blend.parent / "out" / "model.glb", blend.with_name("Ctrl-C")
    output.parent.mkdir()
    output.write_text("the last export")
    before = blend.read_bytes()

    words = [sys.executable, "-c", INTERRUPTIBLE, key, "fix", blend, "-o", output]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as command:
        wait_until(lambda: any(file.stat().st_size for file in temp.glob("*/messages")))
        if fate == "Ctrl-C":
            key.touch()
        else:
            (command if "command" in fate else workers_in(temp)[0]).kill()
        errors = command.stderr.read()
    wait_until(lambda: not workers_in(temp))

    assert status in (None, command.returncode)
    assert message in errors
    assert len(errors.splitlines()) <= 1
    assert not list(temp.iterdir())
    assert [path.read_text() for path in output.parent.iterdir()] == ["the last export"]
    assert blend.read_bytes() == before


def write_for_ever(folder, progress):
    with staged(folder) as scratch:
        (scratch / "half.glb").touch()
        progress(0.5, "Writing")
        time.sleep(600)


def test_a_kill_while_writing_leaves_nothing(temp, tmp_path, monkeypatch):
    tests = Path(__file__).parents[1]
    monkeypatch.setenv("PYTHONPATH", f"{tests / 'worker'}{os.pathsep}{tests}", prepend=os.pathsep)
    (tmp_path / "out").mkdir()
    with pytest.raises(api.BrdfError, match="the background Blender"):
        worker.run(Job(write_for_ever, tmp_path / "out"), lambda *_: workers_in(temp)[0].kill())
    assert not list((tmp_path / "out").iterdir())


def test_the_warm_worker_is_reused_and_replaced_if_it_has_gone(blend, temp):
    def check():
        Run(background.on_open_file(verify_job, VerifyOptions(materials=("Good",)))).finish()
        return workers_in(temp)

    (first,) = check()
    assert check() == [first]
    first.kill()
    wait_until(lambda: not background._idle.alive)  # which is when its last thread has gone
    assert check() not in ([], [first])
    background.dismiss()
    assert not workers_in(temp)
    assert not list(temp.iterdir())


def test_closing_a_job_ends_it_and_removes_the_working_copy(blend, temp):
    run = Run(background.on_open_file(verify_job, VerifyOptions()))
    assert not run.advance()
    assert list(temp.rglob("*.blend"))
    run.close()
    assert not workers_in(temp)
    assert not list(temp.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a small disk")
@pytest.mark.parametrize(
    ("disk", "mount", "cause"),
    [
        ("out", "ro", "Read-only file system"),
        ("out", "size=4k", "No space left"),
        ("temp", "size=4k", "is full"),
    ],
)
def test_a_disk_that_takes_nothing_is_named(disk, mount, cause, blend, temp):
    """The small disk is mounted in a private namespace, and goes with the command."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    folder = blend.parent / disk
    folder.mkdir(exist_ok=True)
    mounting = f'mount -t tmpfs -o {mount} tmpfs "$0"'
    if subprocess.run(["env", *private, mounting, folder], capture_output=True).returncode:
        pytest.skip("this machine does not let a user mount a tmpfs")
    script = f'{mounting} && "$@"; status=$?; ls -A "$0"; exit $status'
    fix = [*COMMAND, "fix", blend, "-o", blend.parent / "out" / "model.gltf"]

    done = subprocess.run([*private, script, folder, *fix], capture_output=True, text=True)

    (line,) = done.stderr.splitlines()
    assert cause in line
    assert (done.returncode, done.stdout) == (2, "")
    assert not list(temp.iterdir())
