"""One glTF material that stands for a weighted sum of several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, max3, normalize, saturate
from ...brdf.color import luminance
from ...brdf.material import dielectric_f0
from ...brdf.microfacet import f0_of
from ...brdf.parameters import DIRECTIONS, Parameters
from ...gltf.properties import PROPERTIES
from ..material.closure import column

_SMALL = 1e-6
_GATES = ("clearcoat", "sheen_color", "anisotropy", "iridescence")

_FAINT_GLOSS = 0.12
"""A Glossy BSDF up to this F0 is the shine of a dielectric. At twice this it is a metal."""

_STAIN = 0.015
"""How far sharing its colour with a metal may put a diffuse colour off."""


@dataclass(frozen=True)
class Mixture:
    weights: Sequence[Scalar]
    materials: Sequence[Parameters]
    is_masked: bool
    """The weights vary over the surface, so that most places show one material alone."""
    has_glossy: bool
    """One of them is a Glossy BSDF, which artists use for metal and for shine alike."""

    def fitted(self) -> Parameters:
        """Sums the lobes, and gives each the shape of its brightest part."""
        materials = self.materials
        gloss = [
            luminance(_clear_f0(p) + _metal_f0(p)) + (1 - p.metallic) * p.transmission
            for p in materials
        ]
        gates = {g: [np.atleast_2d(getattr(p, g)).max(0) for p in materials] for g in _GATES}
        amounts: dict[str, Any] = {
            field: gates[row.gate] for field, row in PROPERTIES.items() if row.gate in gates
        }
        amounts |= dict.fromkeys(("roughness", "anisotropy", "iridescence"), gloss)
        amounts |= dict.fromkeys(("normal", "occlusion"), [1.0] * len(materials))
        amounts["transmission"] = [1 - p.metallic for p in materials]
        values: dict[str, Any] = {field: self._mean(field, a) for field, a in amounts.items()}
        for layer in ("clearcoat", "sheen_color"):
            values[layer] = saturate(self._total([getattr(p, layer) for p in materials]))
        ior = next((p.ior for p in materials if np.any(p.transmission)), column(1.5))
        return self._with_translucency(Parameters(ior=ior, **values, **self._reflectance(ior)))

    def _with_translucency(self, p: Parameters) -> Parameters:
        """`p` reflects what the mixture does. glTF's diffuse lobe then feeds both sides."""
        if not any(part.diffuse_transmission.any() for part in self.materials):
            return p
        share = self._mean("diffuse_transmission", [1 - part.metallic for part in self.materials])
        through = self._total(
            [
                (1 - part.metallic) * part.diffuse_transmission * part.diffuse_transmission_color
                for part in self.materials
            ]
        )
        under = (1 - p.metallic) * (1 - max3(dielectric_f0(p.ior, p.specular_color)) * p.specular)
        return replace(
            p,
            base_color=saturate(p.base_color / np.maximum(1 - share * (1 - p.metallic), _SMALL)),
            diffuse_transmission=share,
            diffuse_transmission_color=saturate(through / np.maximum(share * under, _SMALL)),
        )

    def _reflectance(self, ior: Scalar) -> dict[str, Any]:
        """Base colour, metallic and specular that keep both the diffuse colour and F0."""
        materials = self.materials
        metal = self._total([_metal_f0(p) for p in materials])
        under = self._total(
            [(1 - p.metallic - max3(_clear_f0(p))) * _front_color(p) for p in materials]
        )
        metallic = self._mean("metallic", [1.0] * len(materials))
        moved = self._moved_to_specular(metal, under)
        clear = np.maximum(1 - metallic * (1 - moved), _SMALL)
        f0 = saturate((self._total([_clear_f0(p) for p in materials]) + moved * metal) / clear)
        grazing = self._total([(1 - p.metallic) * p.specular for p in materials])
        specular = np.maximum(saturate((grazing + moved * max3(metal)) / clear), max3(f0))
        diffuse = under / np.maximum(1 - max3(f0), 0.02)
        base_color, dielectric = _shared_color(diffuse, metal * (1 - moved), clear, f0)

        shines = (specular > 1e-3) & (clear > 1e-3)
        color = f0 / np.maximum(specular * f0_of(ior), _SMALL**2)
        return {
            "base_color": saturate(base_color),
            "metallic": 1 - dielectric,
            "specular": np.where(clear > 1e-3, specular, np.float32(1)),
            "specular_color": np.where(shines, color, np.float32(1)),
        }

    def _moved_to_specular(self, metal: Vector, diffuse: Vector) -> Scalar:
        """The share of the metal that becomes the dielectric's specular, to keep its own colour.

        Under a mask it stays metal, for plain maps that every engine reads.
        """
        moved = saturate(2 - max3(metal) / _FAINT_GLOSS) if self.has_glossy else column(0)
        if self.is_masked:
            return moved
        shared, dielectric = _shared_color(diffuse, metal, 1.0, 0.0)
        stain = max3(np.abs(shared * dielectric - diffuse))
        return np.maximum(moved, saturate(stain / _STAIN - 1))

    def _total(self, amounts: Sequence[Any]) -> Any:
        return sum(weight * amount for weight, amount in zip(self.weights, amounts, strict=True))

    def _mean(self, field: str, amounts: Sequence[Scalar]) -> np.ndarray:
        values = [getattr(p, field) for p in self.materials]
        if all(value is values[0] or np.array_equal(value, values[0]) for value in values[1:]):
            return values[0]
        amounts = [amount + _SMALL for amount in amounts]
        weighted = [value * amount for value, amount in zip(values, amounts, strict=True)]
        mean = self._total(weighted) / np.maximum(self._total(amounts), _SMALL**2)
        return normalize(mean) if field in DIRECTIONS else mean


def _clear_f0(p: Parameters) -> Vector:
    return (1 - p.metallic) * p.specular * dielectric_f0(p.ior, p.specular_color)


def _front_color(p: Parameters) -> Vector:
    return (1 - p.diffuse_transmission) * p.base_color


def _metal_f0(p: Parameters) -> Vector:
    return p.metallic * p.base_color


def _shared_color(
    diffuse: Vector, metal: Vector, clear: Scalar, f0: Vector
) -> tuple[Vector, Scalar]:
    """The one colour of glTF's metal and dielectric, and the dielectric's share of it.

    `clear` is the share of the surface that is a dielectric with this `f0`. What glTF's dielectric
    no longer reflects, its metal does.
    """
    color = diffuse + metal
    for _ in range(2):
        dielectric = saturate((luminance(diffuse) + _SMALL * clear) / (luminance(color) + _SMALL))
        color = np.maximum(diffuse + metal + (clear - dielectric) * f0, diffuse)
    return color, dielectric
