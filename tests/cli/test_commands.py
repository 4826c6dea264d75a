"""The command line and the API behind it."""

import argparse
import json
import os
import subprocess
import sys
import xml.etree.ElementTree as ET

import bpy
import pytest
from shell_scenes import add_good_and_bad, add_plane, glb_json, save, verdicts

from gltf_brdf import api, cli
from gltf_brdf.api.arguments import checked
from gltf_brdf.cli.options import assignment
from gltf_brdf.repair.options import FixOptions


@pytest.fixture
def blend(scene, tmp_path):
    add_good_and_bad()
    return save(tmp_path / "scene.blend")


def test_verify_prints_only_its_report_and_runs_no_script(scene, tmp_path):
    add_good_and_bad()
    bpy.data.materials["Bad"].name = "悪い"
    script = bpy.data.texts.new("script.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    blend = save(tmp_path / "a 100% é.blend")
    before = blend.read_bytes()
    reports = ["--json", "out/r.json", "--junit", "out/r.xml", "--html", "out/r.html"]

    done = subprocess.run(
        [sys.executable, "-m", "gltf_brdf", "verify", blend.name, *reports],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert "\\u60aa\\u3044" in done.stdout
    assert "INFO" not in done.stdout
    assert verdicts(tmp_path / "out/r.json") == {"悪い": "fail", "Good": "pass"}
    assert len(list(ET.parse(tmp_path / "out/r.xml").iter("failure"))) == 1
    assert "data:image/png" in (tmp_path / "out/r.html").read_text(encoding="utf-8")
    assert blend.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == [blend.name, "out"]


def test_a_folder_is_searched_and_bad_files_do_not_stop_the_rest(scene, tmp_path):
    add_plane("Good")
    whole = save(tmp_path / "z" / "deep.blend").read_bytes()
    (tmp_path / "UPPER.BLEND").write_bytes(whole)
    (tmp_path / "backup.blend1").write_bytes(whole)
    (tmp_path / "cut.blend").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.blend").touch()
    (tmp_path / "foreign.blend").write_text("not a scene")

    report = api.verify([tmp_path, tmp_path / "missing.blend"], jobs=2)

    failed = [(os.path.basename(file.path), bool(file.error)) for file in report.files]  # noqa: PTH119
    assert failed == [
        ("UPPER.BLEND", False),
        ("cut.blend", True),
        ("empty.blend", True),
        ("foreign.blend", True),
        ("deep.blend", False),
        ("missing.blend", True),
    ]
    assert not any("\n" in (file.error or "") for file in report.files)
    assert report.exit_status == 2
    assert report.blender == ".".join(map(str, bpy.app.version))


def test_fix_writes_a_file_that_passes(blend, tmp_path):
    before = blend.read_bytes()
    output, report = tmp_path / "new" / "fixed.glb", tmp_path / "fix.json"

    assert cli.main(["fix", str(blend), "-o", str(output), "--json", str(report)]) == 0

    assert len(glb_json(output)["images"]) == 1
    assert set(verdicts(report).values()) == {"pass"}
    assert json.loads(report.read_text())["files"][0]["path"] == str(blend)
    assert blend.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("verify scene.blend --tolerance nan", "positive number"),
        ("verify scene.blend --tolerance -1", "positive number"),
        ("verify scene.blend --tolerance much", "invalid float"),
        ("verify scene.blend --ignore NO_SUCH_CODE", "unknown finding code"),
        ("verify scene.blend --jobs 0", "at least 1"),
        ("verify scene.blend --export-option export_apply", "KEY=VALUE"),
        ("verify scene.blend --against none.glb", "no such file"),
        ("verify scene.blend link.blend --against old.glb", "against one original"),
        ("verify scene.blend --json scene.blend", "overwrite the input"),
        ("verify scene.blend --against old.glb --html old.glb", "overwrite the input"),
        ("verify scene.blend --json r --junit r", "two outputs"),
        ("verify scene.blend --json .", "is a folder"),
        ("verify scene.blend --json old.glb/r.json", "cannot write"),
        ("fix scene.blend -o scene.blend", "overwrite the input"),
        ("fix scene.blend -o link.blend", "overwrite the input"),
        ("fix scene.blend -o out.glb --json link.blend", "overwrite the input"),
        ("fix scene.blend -o out.fbx", "must end in"),
        ("fix scene.blend -o out.glb --size 100000", "size must be"),
        ("fix none.blend -o out.glb", "no such file"),
        ("fix scene.blend -o out.glb --budget lots", "such as 5MB"),
        ("fix scene.blend -o out.glb --budget 0", "such as 5MB"),
        ("fix scene.blend -o out.glb --max-size 1", "max size must be"),
        ("fix scene.blend -o out.glb --textures gif", "invalid choice"),
        ("verify scene.blend --detail 0", "positive number"),
        ("verify scene.blend --target unreal", "invalid choice"),
        ("fix scene.blend -o \udcff.gltf", "not valid UTF-8"),
        ("bake lut -o \udcff.exr", "not valid UTF-8"),
        ("bake slice -o \udcff", "not valid UTF-8"),
        ("bake", "required"),
    ],
)
def test_bad_arguments_get_one_line_and_status_2(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {"scene.blend": b"scene", "old.glb": b"model"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "link.blend").hardlink_to("scene.blend")

    assert cli.main(arguments.split()) == 2

    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == files | {"link.blend": b"scene"}


@pytest.mark.parametrize(
    ("text", "value"),
    [("true", True), ("False", False), ("75", 75), ("1.5", 1.5), ("a=b", "a=b"), ("'1'", "1")],
)
def test_export_options_take_the_type_they_look_like(text, value):
    key, parsed = assignment(f"key={text}")
    assert (key, parsed, type(parsed)) == ("key", value, type(value))


@pytest.mark.parametrize(
    ("budget", "count"),
    [("5MB", 5_000_000), ("500 kB", 500_000), ("1.5mb", 1_500_000), ("2KiB", 2048), (80, 80)],
)
def test_a_budget_is_a_number_of_bytes(budget, count):
    assert checked(FixOptions, {"budget": budget}).budget == count


def test_the_api_refuses_an_unknown_option():
    with pytest.raises(api.BrdfError, match="unknown option 'tolerence'"):
        api.verify("scene.blend", tolerence=2)


def test_an_export_option_needs_a_key():
    with pytest.raises(argparse.ArgumentTypeError):
        assignment("=1")


def test_a_vector_may_start_with_a_minus(tmp_path, capsys):
    missing = str(tmp_path / "none.glb")
    vectors = ["--light", "-1,0,1", "--view", "-.5,0,1"]
    cli.main(["bake", "surface", missing, *vectors, "-o", str(tmp_path)])
    assert "none.glb" in capsys.readouterr().err


def test_enabling_the_addon_loads_no_heavy_library():
    code = (
        "import sys, bpy; before = set(sys.modules); import gltf_brdf; gltf_brdf.register();"
        "new = {'numpy', 'OpenImageIO', 'pygltflib'} & set(sys.modules) - before;"
        "sys.exit(str(new or '') or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_command_line_starts_without_heavy_imports():
    code = (
        "import sys; from gltf_brdf import api, cli; cli.main(['--help']);"
        "sys.exit(str({'bpy', 'numpy', 'OpenImageIO', 'pygltflib'} & set(sys.modules) or '') or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
