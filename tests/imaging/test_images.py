import json

import numpy as np
import OpenImageIO as oiio
import pytest

from gltf_brdf.errors import BrdfError
from gltf_brdf.imaging.images import png_bytes, write_image


def read(path):
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    image = oiio.ImageInput.open(str(path), config)
    return np.moveaxis(image.read_image("float"), -1, 0), image.spec()


def noise(channels):
    return np.random.default_rng(1).random((channels, 300, 7), np.float32)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_exr_keeps_every_bit_and_the_notes(tmp_path, channels):
    pixels = noise(channels) * 1e6
    write_image(tmp_path / "é.exr", pixels, {"channels": "N·V"})
    found, spec = read(tmp_path / "é.exr")
    assert np.array_equal(found, pixels)
    assert spec.getattribute("gltf_brdf.channels") == "N·V"


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_png_is_linear_and_has_16_bits(tmp_path, channels):
    write_image(tmp_path / "a.png", noise(channels), {})
    assert np.abs(read(tmp_path / "a.png")[0] - noise(channels)).max() < 0.51 / 65535


def test_png_is_scaled_rather_than_clipped_and_says_so(tmp_path):
    pixels = noise(4)
    pixels[:3] *= 40
    image, notice = write_image(tmp_path / "a.png", pixels, {})
    found, spec = read(image)
    scale = json.loads(notice.read_text())["scale"]
    assert float(spec.getattribute("gltf_brdf.scale")) == pytest.approx(scale)
    assert np.abs(found[:3] * scale - pixels[:3]).max() < 40 / 65535
    assert np.abs(found[3] - pixels[3]).max() < 1 / 65535


@pytest.mark.parametrize("value", [-0.1, np.nan, np.inf])
def test_png_refuses_what_it_cannot_hold(tmp_path, value):
    with pytest.raises(BrdfError, match="use EXR"):
        write_image(tmp_path / "a.png", np.full((3, 2, 2), value), {})


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(BrdfError, match="cannot write"):
        write_image(tmp_path / "absent" / "a.exr", noise(3), {})


def test_preview_bytes_round_to_8_bits_and_keep_colour_under_alpha(tmp_path):
    (tmp_path / "a.png").write_bytes(png_bytes(noise(4)))
    assert np.abs(read(tmp_path / "a.png")[0] - noise(4)).max() < 0.501 / 255
