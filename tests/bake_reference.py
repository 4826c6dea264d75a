"""Slow, plain answers for the bakes' tests and benchmarks. It uses nothing of the package."""

import struct
from dataclasses import dataclass

import numpy as np
import OpenImageIO as oiio


def read_image(path):
    """(rows, columns, channels)."""
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)


def image_note(path, name):
    return oiio.ImageBuf(str(path)).spec().getattribute(f"gltf_brdf.{name}")


def save_image(path, pixels):
    assert oiio.ImageBuf(np.ascontiguousarray(pixels, np.float32)).write(str(path))
    return path


def read_strip(path):
    """An EXR of six faces, as (face, row, column, RGB)."""
    pixels = read_image(path)
    return pixels.reshape(6, -1, *pixels.shape[1:])


def cube_directions(size):
    """(face, row, column, XYZ), from the table of cube map faces in the OpenGL specification."""
    s, t = np.meshgrid(*[(2 * np.arange(size) + 1) / size - 1] * 2)
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    directions = np.moveaxis(np.array(faces), 1, -1)
    return directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def panorama_directions(height, width):
    """(row, column, XYZ), with Y up and u = 0.5 + atan2(z, x) / 2π."""
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    azimuth, polar = 2 * np.pi * (u - 0.5), np.pi * v
    x, z = np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth)
    return np.stack([x, np.cos(polar), z], axis=-1)


def convolve(panorama, normals, roughness):
    """For each normal, the mean of every pixel, weighted by D·N·L and by its solid angle."""
    height, width, _ = panorama.shape
    lights = panorama_directions(height, width).reshape(-1, 3)
    areas = np.repeat(-np.diff(np.cos(np.linspace(0, np.pi, height + 1))), width)
    colors = np.c_[panorama.reshape(-1, 3), np.ones(len(areas))] * areas[:, None]
    sums, step = np.zeros((len(normals), 4)), 2**16 // len(normals) + 1
    for start in range(0, len(lights), step):
        n_dot_l = normals @ lights[start : start + step].T
        n_dot_h2 = (1 + n_dot_l) / 2
        weights = np.maximum(n_dot_l, 0) / (n_dot_h2 * (roughness**4 - 1) + 1) ** 2
        sums += weights @ colors[start : start + step]
    return sums[:, :3] / sums[:, 3:]


@dataclass
class Ktx2:
    levels: list
    """Each is (face, row, column, RGBA)."""
    keys: dict


def read_ktx2(path):
    """Reads RGBA half floats, and asserts what the KTX 2.0 specification requires of them."""
    data = path.read_bytes()
    assert data[:12].hex() == "ab4b5458203230bb0d0a1a0a"
    vk_format, type_size, width, height, depth, layers, faces, count, scheme = np.frombuffer(
        data, "<u4", 9, 12
    ).tolist()
    assert (vk_format, type_size, depth, layers, scheme) == (97, 2, 0, 0, 0)
    assert faces == 1 or (faces == 6 and width == height)
    dfd_at, dfd_size, kvd_at, kvd_size, *global_data = struct.unpack_from("<4I2Q", data, 48)
    assert (dfd_at, kvd_at, global_data) == (80 + 24 * count, dfd_at + dfd_size, [0, 0])

    words = np.frombuffer(data, "<u4", dfd_size // 4, dfd_at).tolist()
    assert words[:7] == [92, 0, 88 << 16 | 2, 0x010101, 0, 8, 0]
    for i, channel in enumerate((0, 1, 2, 15)):
        layout = (0xC0 | channel) << 24 | 15 << 16 | 16 * i
        assert words[7 + 4 * i :][:4] == [layout, 0, 0xBF800000, 0x3F800000]

    keys, at = {}, kvd_at
    while at < kvd_at + kvd_size:
        (length,) = struct.unpack_from("<I", data, at)
        key, value, rest = data[at + 4 : at + 4 + length].decode().split("\0")
        assert not rest
        keys[key], at = value, at + 4 + (length + 3) // 4 * 4
    assert at == kvd_at + kvd_size and list(keys) == sorted(keys)

    levels = []
    for level in reversed(range(count)):
        start, length, uncompressed = struct.unpack_from("<3Q", data, 80 + 24 * level)
        assert start == (at + 7) // 8 * 8 and length == uncompressed
        texels = np.frombuffer(data, "<f2", length // 2, start).astype(np.float32)
        levels.insert(0, texels.reshape(faces, height >> level, width >> level, 4))
        at = start + length
    assert at == len(data)
    return Ktx2(levels, keys)


def lit_layers(panorama, normal, view, color, roughness, coat_roughness, visible=lambda light: 1):
    """The specular, clearcoat and diffuse radiance of a coated dielectric, over every pixel.

    The formulas are those of glTF's Appendix B. Directions are in Blender's axes.
    """
    height, width, _ = panorama.shape
    lights = panorama_directions(height, width).reshape(-1, 3)[:, [0, 2, 1]] * (1, -1, 1)
    areas = (
        np.repeat(-np.diff(np.cos(np.linspace(0, np.pi, height + 1))), width) * 2 * np.pi / width
    )
    above = lights @ normal > 0
    lights, power = lights[above], panorama.reshape(-1, 3)[above] * areas[above, None]
    nl, nv, vh = lights @ normal, np.dot(view, normal), np.sqrt((1 + lights @ view) / 2)
    nh, cosine = (nl + nv) / (2 * vh), nl * visible(lights)

    def ggx(a2):
        d = a2 / (np.pi * (nh * nh * (a2 - 1) + 1) ** 2)
        return (
            d / 2 / (nv * np.sqrt(a2 + (1 - a2) * nl * nl) + nl * np.sqrt(a2 + (1 - a2) * nv * nv))
        )

    fresnel, coat = (0.04 + 0.96 * (1 - c) ** 5 for c in (vh, nv))
    return {
        "specular": ggx(roughness**4) * fresnel * cosine @ power,
        "clearcoat": ggx(coat_roughness**4) * coat * cosine @ power,
        "diffuse": (1 - fresnel) / np.pi * cosine @ power * color,
    }


def sunny_sky(height):
    """Blue above and brown below, with a small sun and a large warm window."""
    direction = panorama_directions(height, 2 * height)
    sky = np.where(direction[..., 1:2] > 0, (0.3, 0.5, 0.9), (0.12, 0.08, 0.04))
    sky[direction @ (0.48, 0.6, 0.64) > 0.9995] = (900, 800, 700)
    sky[direction @ (-0.8, 0.36, 0.48) > 0.96] = (8, 6, 3)
    return sky


def relative_error(found, expected):
    return np.abs(np.subtract(found, expected)).sum() / np.sum(expected)
