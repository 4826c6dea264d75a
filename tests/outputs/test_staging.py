"""Outputs appear whole, under names and with rights that every system accepts."""

import stat

import pytest

from gltf_brdf.errors import BrdfError
from gltf_brdf.outputs import file_stems, staged


def test_a_failure_leaves_no_folder_that_it_made(tmp_path):
    (tmp_path / "mine").mkdir()
    with pytest.raises(BrdfError), staged(tmp_path / "mine" / "new" / "deeper") as scratch:
        (scratch / "half.exr").touch()
        raise BrdfError("failed")
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]


def test_the_scratch_folder_has_the_rights_of_any_new_folder(tmp_path):
    """On Windows, a file keeps the access list of the folder in which it was made."""
    (tmp_path / "plain").mkdir()
    with staged(tmp_path) as scratch:
        rights = [stat.S_IMODE(one.stat().st_mode) for one in (scratch, tmp_path / "plain")]
    assert rights[0] == rights[1]


def test_no_file_is_named_like_a_windows_device():
    names = ["Aux.001", "nul", "COM1", "lpt² .x", "Auxiliary", "Cone.001", "_nul"]
    expected = ["_Aux.001", "_nul", "_COM1", "_lpt² .x", "Auxiliary", "Cone.001", "_nul.2"]
    assert list(file_stems(names)) == expected
