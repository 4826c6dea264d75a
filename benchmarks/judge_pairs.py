"""Seeded materials for the judge, each as it is in the scene and as two files hold it.

A kind gets the same random numbers three times. It returns the shader for the scene, for a file
that is meant to be sound, or for one that is meant to be damaged (model-labelled). Where it returns
the scene's shader for the damaged file, the stock exporter does the damage.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases import Graph

VERSIONS = ("scene", "sound", "damaged")
SIZE = 256
V, U = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE

KINDS = {}
FLAT = set()
"""The kinds that need the flat square, whose sides are 1.7 long. On a curved surface, Cycles and
viewers differ over a mapped normal that turns past the light or the eye."""


def kind(build):
    KINDS[build.__name__] = build
    return build


def flat(build):
    FLAT.add(build.__name__)
    return kind(build)


class Maker(Graph):
    """A graph with random numbers, which knows which version it builds."""

    def __init__(self, tree, obj, seed, version):
        super().__init__(tree, obj)
        self.rng, self.version = np.random.default_rng(seed), version
        self.between = self.rng.uniform
        self.base = {"Base_Color": self.color(), "Roughness": self.between(0.3, 0.7)}

    def pick(self, *, scene, sound=None, damaged=None):
        chosen = {"scene": scene, "sound": sound, "damaged": damaged}[self.version]
        return scene if chosen is None else chosen

    def surface(self, **inputs):
        return self.bsdf(**self.base | inputs)

    def color(self, low=0.05, high=0.7):
        return (*self.between(low, high, 3), 1)

    def blotches(self, count):
        """A pattern from 0 to 1 that tiles, with about so many blotches across."""
        frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(SIZE, 1 / SIZE)] * 2))
        spectrum = np.fft.fft2(self.rng.normal(size=(SIZE, SIZE)))
        noise = np.fft.ifft2(spectrum * np.exp(-((frequency / count) ** 2))).real
        return np.clip(0.5 + 0.22 * (noise - noise.mean()) / noise.std(), 0, 1)

    def painting(self, count, sharpness=1):
        planes = np.array([self.blotches(count) for _ in range(3)])
        return 0.2 + 0.65 * np.clip(0.5 + (planes - 0.5) * sharpness, 0, 1)

    def srgb(self, planes, uv=None, **settings):
        return self.image(tuple(planes), "sRGB", uv, **settings).outputs["Color"]

    def grey(self, plane):
        return self.data((plane,) * 3)

    def slopes(self, x, y, strength=1):
        normal = np.array([x, y, np.ones_like(x)])
        color = self.data(tuple(0.5 + 0.5 * normal / np.linalg.norm(normal, axis=0)))
        return self.out("NormalMap", {"Color": color, "Strength": strength})


def shrunk(planes, times):
    side = SIZE // times
    return planes.reshape(3, side, times, side, times).mean(axis=(2, 4))


def encoded(linear):
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def as_jpeg(planes, quality):
    with tempfile.TemporaryDirectory() as folder:
        image = oiio.ImageBuf(np.ascontiguousarray(planes.transpose(1, 2, 0), np.float32))
        image.specmod().attribute("compression", f"jpeg:{quality}")
        image.write(f"{folder}/a.jpg")
        return oiio.ImageBuf(f"{folder}/a.jpg").get_pixels().transpose(2, 0, 1)


@kind
def tint(g):
    color, shift = np.array(g.color(0.15, 0.6)), np.ones(4)
    shift[g.rng.integers(3)] = g.rng.choice([g.between(0.5, 0.8), g.between(1.2, 1.5)])
    return g.surface(
        Base_Color=g.pick(scene=color, sound=color * shift**0.08, damaged=color * shift)
    )


@kind
def roughness(g):
    own, step = g.between(0.25, 0.4), g.between(0.06, 0.25)
    value = g.pick(scene=own, sound=own + 0.008, damaged=own + step)
    return g.surface(Roughness=value, Metallic=g.rng.integers(2))


@kind
def metallic(g):
    value = g.pick(scene=1, sound=0.99, damaged=g.between(0.3, 0.85))
    return g.surface(Metallic=value, Base_Color=g.color(0.4, 0.9), Roughness=g.between(0.3, 0.5))


@kind
def coat(g):
    weight = g.pick(scene=1, sound=0.96, damaged=g.between(0, 0.5))
    return g.surface(Coat_Weight=weight, Coat_Roughness=g.between(0.2, 0.3), Roughness=0.7)


@kind
def ior(g):
    """An IOR alone is not exported. A specular colour gives the same F0."""
    index = g.between(2, 2.6)
    gain = ((index - 1) / (index + 1)) ** 2 / 0.04
    inputs = g.pick(scene={"IOR": index}, sound={"Specular_Tint": (gain, gain, gain, 1)})
    return g.surface(Base_Color=g.color(0.01, 0.1), **inputs)


@kind
def emission(g):
    strength = g.between(0.5, 1) * g.pick(scene=1, sound=1.03, damaged=g.between(0.3, 0.75))
    return g.surface(Emission_Color=g.srgb(g.painting(4)), Emission_Strength=strength)


@kind
def sheen_weight(g):
    """Any weight is exported as 1."""
    weight, tint = g.between(0.05, 0.25), np.array(g.color(0.7, 1))
    inputs = g.pick(
        scene={"Sheen_Weight": weight, "Sheen_Tint": tint},
        sound={"Sheen_Weight": 1, "Sheen_Tint": tint * 0.7 * weight},
    )
    return g.surface(Base_Color=g.color(0.02, 0.15), Roughness=0.9, **inputs)


@kind
def anisotropy(g):
    r, a = g.between(0.3, 0.4), g.between(0.6, 0.9)
    k = np.sqrt(1 - 0.9 * a)
    strength = np.sqrt((r * r / k - r * r * k) / (1 - r * r * k))
    r, a = g.pick(scene=(r, a), sound=(r * np.sqrt(k), strength))
    tangent = g.out("Tangent", direction_type="UV_MAP")
    color = g.color(0.5, 0.9)
    return g.surface(Base_Color=color, Metallic=1, Roughness=r, Anisotropic=a, Tangent=tangent)


@flat
def alpha(g):
    own = g.between(0.3, 0.6)
    return g.surface(Alpha=g.pick(scene=own, sound=own + 0.015, damaged=own + g.between(0.15, 0.4)))


@kind
def resized(g):
    planes = g.painting(g.between(5, 9), 1.5)
    times = g.pick(scene=1, sound=2, damaged=g.rng.choice([8, 16]))
    return g.surface(Base_Color=g.srgb(shrunk(planes, times)))


@kind
def jpeg(g):
    planes = g.painting(g.between(3, 6))
    quality = g.pick(scene=0, sound=g.rng.integers(80, 96), damaged=g.rng.integers(3, 12))
    return g.surface(Base_Color=g.srgb(as_jpeg(planes, quality) if quality else planes))


@kind
def shifted(g):
    shift = g.pick(scene=0, sound=1.0006, damaged=g.between(0.008, 0.04))
    place = g.mapping(Location=(shift, 0, 0), Scale=(2, 2, 1))
    return g.surface(Base_Color=g.srgb(g.painting(5, 2), place))


@kind
def wrap_mode(g):
    mode = g.pick(scene="REPEAT", damaged=g.rng.choice(["MIRROR", "EXTEND"]))
    return g.surface(Base_Color=g.srgb(g.painting(3), g.mapping(Scale=(3, 3, 1)), extension=mode))


def _marked(g, mark):
    planes = 0.35 + 0.6 * g.painting(3)
    marked = np.where(mark, np.array(g.color(0, 0.25))[:3, None, None], planes)
    return g.surface(Base_Color=g.srgb(g.pick(scene=marked, damaged=planes)))


@flat
def decal(g):
    u, v = g.between(0.2, 0.8, 2)
    return _marked(g, np.maximum(abs(U - u), abs(V - v)) < g.between(0.006, 0.02))


@flat
def line(g):
    return _marked(g, (abs(V - g.between(0.2, 0.8)) < 0.005) & (abs(U - 0.5) < g.between(0.1, 0.4)))


@flat
def green_flipped(g):
    x, y = (g.blotches(8) - 0.5 for _ in range(2))
    return g.surface(Normal=g.slopes(x, y * g.pick(scene=1, damaged=-1)))


@flat
def normal_weakened(g):
    x, y = (g.blotches(10) - 0.5 for _ in range(2))
    scale = g.pick(scene=1, sound=0.97, damaged=g.between(0, 0.6))
    return g.surface(Normal=g.slopes(x * scale, y * scale))


@flat
def bump(g):
    """The sound file has the normal map of the same waves."""
    (a, b), distance = 2 * np.pi * g.rng.integers(2, 6, 2), g.between(0.03, 0.06)
    if g.version == "sound":
        slope = -0.5 * distance / 1.7
        x, y = a * np.cos(a * U) * np.sin(b * V), b * np.sin(a * U) * np.cos(b * V)
        return g.surface(Normal=g.slopes(slope * x, slope * y))
    u, v, _ = g.node("SeparateXYZ", {0: g.coords()}).outputs
    waves = (g.math("SINE", g.math("MULTIPLY", t, f)) for t, f in ((u, a), (v, b)))
    height = g.math("MULTIPLY", *waves)
    return g.surface(Normal=g.out("Bump", {"Height": height, "Distance": distance / 2}))


@kind
def recolored(g):
    plane, ends = g.blotches(6), (g.color(0.02, 0.2), g.color(0.3, 0.8))
    if g.version == "sound":
        low, high = np.array(ends)[:, :3, None, None]
        return g.surface(Base_Color=g.srgb(encoded(low + (high - low) * plane)))
    return g.surface(Base_Color=g.ramp(g.grey(plane), (0, ends[0]), (1, ends[1])))


@flat
def checker(g):
    count, colors = g.rng.choice([4, 8]), (g.color(0.05, 0.3), g.color(0.3, 0.7))
    if g.version == "sound":
        u, v = (np.mgrid[:1024, :1024] * count // 1024).astype(np.int8)
        first, second = encoded(np.array(colors, np.float32))[:, :3, None, None]
        return g.surface(Base_Color=g.srgb(np.where((u + v) % 2, first, second)))
    place = g.mapping(Location=(0, 0, 0.5 / count))
    return g.surface(
        Base_Color=g.out("TexChecker", {0: place, 1: colors[0], 2: colors[1], 3: count})
    )


@kind
def color_space(g):
    """Linear numbers, which glTF reads as sRGB unless they are encoded."""
    planes = g.painting(4) * 0.8
    color = g.srgb(encoded(planes)) if g.version == "sound" else g.data(tuple(planes))
    return g.surface(Base_Color=color)


@kind
def roughness_contrast(g):
    plane = g.blotches(g.between(8, 20)) - 0.5
    contrast = g.pick(scene=0.5, sound=0.485, damaged=g.between(0, 0.3))
    color = g.color(0.5, 0.9)
    return g.surface(Base_Color=color, Metallic=1, Roughness=g.grey(0.45 + contrast * plane))


@kind
def vertex_colors(g):
    return g.surface() if g.version == "damaged" else g.surface(Base_Color=g.vertex_color())


@flat
def worn_paint(g):
    """The sound file has maps that are paint or metal at each texel."""
    mask = (g.blotches(4) > 0.55).astype(float)
    paint, metal = g.color(0.02, 0.08), g.color(0.5, 0.9)
    if g.version == "sound":
        colors = encoded(np.array([paint, metal]))[:, :3, None, None]
        base = g.srgb(np.where(mask, colors[1], colors[0]), interpolation="Closest")
        packed = g.image((mask, 0.5 - 0.1 * mask, mask), "Non-Color", interpolation="Closest")
        _, rough, shiny = g.node("SeparateColor", {0: packed.outputs[0]}).outputs
        return g.bsdf(Base_Color=base, Roughness=rough, Metallic=shiny)
    factor = g.image((mask,) * 3, "Non-Color", interpolation="Closest").outputs[0]
    parts = g.bsdf(Base_Color=paint), g.bsdf(Base_Color=metal, Metallic=1, Roughness=0.4)
    return g.out("MixShader", {0: factor, 1: parts[0], 2: parts[1]})
