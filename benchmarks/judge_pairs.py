"""Seeded materials for the judge, each with one kind of damage.

A kind gets the same random numbers whatever its `damage`, which runs from 0 for none to 1 for one
that nobody could miss. Without any it is the scene's material, which the exporter carries over.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases import Graph

SIZE = 256
V, U = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE

KINDS = {}
FLAT = set()
"""The kinds that go on a flat square, whose sides are 1.7 long."""


def kind(build):
    KINDS[build.__name__] = build
    return build


def flat(build):
    FLAT.add(build.__name__)
    return kind(build)


class Maker(Graph):
    """A graph with random numbers, and the damage to do."""

    def __init__(self, tree, obj, seed, damage):
        super().__init__(tree, obj)
        self.rng, self.damage = np.random.default_rng(seed), damage
        self.between = self.rng.uniform
        self.base = {"Base_Color": self.color(), "Roughness": self.between(0.2, 0.7)}

    def towards(self, sound, ruined):
        return np.add(sound, np.subtract(ruined, sound) * self.damage)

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


def blurred(planes, texels):
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(SIZE)] * 2))
    return np.fft.ifft2(np.fft.fft2(planes) * np.exp(-2 * (np.pi * texels * frequency) ** 2)).real


def as_jpeg(planes, quality):
    with tempfile.TemporaryDirectory() as folder:
        image = oiio.ImageBuf(np.ascontiguousarray(planes.transpose(1, 2, 0), np.float32))
        image.specmod().attribute("compression", f"jpeg:{quality}")
        image.write(f"{folder}/a.jpg")
        return oiio.ImageBuf(f"{folder}/a.jpg").get_pixels().transpose(2, 0, 1)


@kind
def tint(g):
    color, shift = np.array(g.color(0.15, 0.6)), np.ones(4)
    shift[g.rng.integers(3)] = g.rng.choice([0.2, 1.65])
    return g.surface(Base_Color=g.towards(color, color * shift))


@kind
def darker(g):
    color = np.array(g.color(0.03, 0.9))
    return g.surface(Base_Color=g.towards(color, color * 0.3), Metallic=g.rng.integers(2))


@kind
def rough_plastic(g):
    own = g.between(0.1, 0.45)
    return g.surface(Roughness=g.towards(own, own + 0.5))


@kind
def rough_metal(g):
    own = g.between(0.2, 0.6)
    return g.surface(Roughness=g.towards(own, own + 0.35), Metallic=1, Base_Color=g.color(0.4, 0.9))


@kind
def hazy_mirror(g):
    own = g.between(0.03, 0.1)
    return g.surface(Roughness=g.towards(own, 0.25), Metallic=1, Base_Color=g.color(0.5, 0.9))


@kind
def black_gloss(g):
    own = g.between(0.03, 0.15)
    return g.surface(Roughness=g.towards(own, 0.45), Base_Color=g.color(0.005, 0.03))


@kind
def metallic(g):
    return g.surface(Metallic=g.towards(1, 0), Base_Color=g.color(0.4, 0.9))


@kind
def coat(g):
    inputs = {"Coat_Weight": g.towards(1, 0), "Coat_Roughness": g.between(0.05, 0.3)}
    return g.surface(Base_Color=g.color(0.02, 0.4), Roughness=0.7, **inputs)


@kind
def coat_roughness(g):
    inputs = {"Coat_Weight": 1, "Coat_Roughness": g.towards(g.between(0.05, 0.15), 0.6)}
    return g.surface(Base_Color=g.color(0.02, 0.4), **inputs)


@kind
def reflectance(g):
    gain = g.towards(g.between(2.5, 4), 0.3)
    color = g.color(0.01, g.rng.choice([0.1, 0.8]))
    return g.surface(Base_Color=color, Specular_Tint=(gain, gain, gain, 1))


@kind
def emission(g):
    strength = g.between(0.5, 1) * g.towards(1, 0.1)
    return g.surface(Emission_Color=g.srgb(g.painting(4)), Emission_Strength=strength)


@flat
def alpha(g):
    own = g.between(0.3, 0.5)
    return g.surface(Alpha=g.towards(own, own + 0.45))


@kind
def blur(g):
    planes = g.painting(g.between(5, 9), 1.5)
    return g.surface(Base_Color=g.srgb(blurred(planes, 12 * g.damage**0.5)))


@kind
def jpeg(g):
    planes = g.painting(g.between(3, 6))
    return g.surface(Base_Color=g.srgb(g.towards(planes, as_jpeg(planes, 3))))


@kind
def shifted(g):
    place = g.mapping(Location=(g.towards(0, 0.05), 0, 0), Scale=(2, 2, 1))
    return g.surface(Base_Color=g.srgb(g.painting(5, 2), place))


def _marked(g, mark):
    planes = 0.35 + 0.6 * g.painting(3)
    marked = np.where(mark, np.array(g.color(0, 0.25))[:3, None, None], planes)
    return g.surface(Base_Color=g.srgb(g.towards(marked, planes)))


@flat
def decal(g):
    u, v = g.between(0.2, 0.8, 2)
    return _marked(g, np.maximum(abs(U - u), abs(V - v)) < g.between(0.006, 0.02))


@flat
def line(g):
    return _marked(g, (abs(V - g.between(0.2, 0.8)) < 0.005) & (abs(U - 0.5) < g.between(0.1, 0.4)))


@kind
def relief(g):
    x, y = ((g.blotches(10) - 0.5) * g.towards(1, -0.5) for _ in range(2))
    return g.surface(Normal=g.slopes(x, y))


@kind
def wavy_steel(g):
    x, y = ((g.blotches(6) - 0.5) * g.towards(0.2, 0) for _ in range(2))
    inputs = {"Metallic": 1, "Roughness": g.between(0.1, 0.3), "Base_Color": g.color(0.5, 0.9)}
    return g.surface(Normal=g.slopes(x, y), **inputs)


@kind
def roughness_contrast(g):
    plane = (g.blotches(g.between(8, 20)) - 0.5) * g.towards(0.7, -0.2)
    return g.surface(Base_Color=g.color(0.5, 0.9), Metallic=1, Roughness=g.grey(0.45 + plane))
