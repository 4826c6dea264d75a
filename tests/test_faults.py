"""A killed Blender, Ctrl-C, a full disk or a read-only folder: a clear cause, and nothing left."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest
from shell_scenes import add_good_and_bad, save, workers_in

from gltf_brdf import api
from gltf_brdf.api.verify import verify_job
from gltf_brdf.session import background
from gltf_brdf.session.tasks import Run
from gltf_brdf.verify.options import VerifyOptions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds its workers in /proc")

COMMAND = [sys.executable, "-m", "gltf_brdf"]


@pytest.fixture
def blend(scene, tmp_path):
    add_good_and_bad()
    return save(tmp_path / "scene.blend")


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """The temporary folder of this process and its children."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_crash_on_one_file_does_not_stop_the_rest(blend, temp):
    second = save(blend.with_name("second.blend"))
    crashed = []

    def crash_once(share, step):
        if not crashed:
            crashed.extend(workers_in(temp))
            os.kill(crashed[0], signal.SIGSEGV)

    first, rest = api.verify([blend, second], progress=crash_once).files

    assert "the background Blender crashed" in first.error
    assert [material.verdict for material in rest.materials] == ["fail", "pass"]
    assert not workers_in(temp)
    assert not list(temp.iterdir())


@pytest.mark.parametrize(
    ("victim", "sent", "status", "message"),
    [
        ("worker", "SIGKILL", 2, "the background Blender was killed"),
        ("command", "SIGINT", 130, "interrupted"),
        ("command", "SIGKILL", -9, ""),
    ],
)
def test_a_kill_while_writing_leaves_nothing(victim, sent, status, message, blend, temp):
    output = blend.parent / "out" / "model.glb"
    output.parent.mkdir()
    output.write_text("the last export")
    before = blend.read_bytes()

    with subprocess.Popen(
        [*COMMAND, "fix", blend, "-o", output], stderr=subprocess.PIPE, text=True
    ) as command:
        wait_until(lambda: workers_in(temp) and len(os.listdir(output.parent)) > 1)  # noqa: PTH208
        os.kill(workers_in(temp)[0] if victim == "worker" else command.pid, getattr(signal, sent))
        errors = command.stderr.read()
    wait_until(lambda: not workers_in(temp))

    assert command.returncode == status
    assert message in errors
    assert len(errors.splitlines()) <= 1
    assert not list(temp.iterdir())
    assert [path.read_text() for path in output.parent.iterdir()] == ["the last export"]
    assert blend.read_bytes() == before


def test_closing_a_job_ends_it_and_removes_the_working_copy(blend, temp):
    run = Run(background.on_open_file(verify_job, VerifyOptions()))
    assert not run.advance()
    assert list(temp.rglob("*.blend"))
    run.close()
    assert not workers_in(temp)
    assert not list(temp.iterdir())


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
