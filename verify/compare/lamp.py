"""A lamp's width, as the blur that it gives to highlights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...brdf.algebra import Scalar
from ...brdf.parameters import Parameters
from ...probe.material.closure import Closure
from ...probe.meaning.anisotropy import with_gltf_roughness

LAMP_ALPHA = 0.002
"""Engines make no highlight sharper than this GGX α. A wider lamp would hide the haze round it."""

_COAT_ROUGHNESS = ("Coat Roughness", "Clearcoat Roughness")
_NOT_MICROFACET = ("BsdfDiffuse", "BsdfSheen", "BsdfHairPrincipled")


@dataclass(frozen=True)
class Lamp:
    """Its width is a GGX α. What it softens looks under a point of light as under the lamp."""

    width: Scalar = LAMP_ALPHA
    coat_width: Scalar | None = None
    """For the coat's highlight, where that is to be blurred by another amount."""

    def soften(self, p: Parameters) -> Parameters:
        coat = self._widened(p.clearcoat_roughness, is_coat=True)
        return replace(p, roughness=self._widened(p.roughness), clearcoat_roughness=coat)

    def soften_closures(self, closures: Sequence[Closure]) -> list[Closure]:
        def soft(closure: Closure) -> Closure:
            if "Roughness" in closure.inputs:
                closure = with_gltf_roughness(closure, self._widened)
            coats = closure.inputs.keys() & _COAT_ROUGHNESS
            return closure.with_inputs({n: self._widened(closure.inputs[n], True) for n in coats})

        return [c if c.kind in _NOT_MICROFACET else soft(c) for c in closures]

    def _widened(self, roughness: np.ndarray, is_coat: bool = False) -> np.ndarray:
        width = self.coat_width if is_coat and self.coat_width is not None else self.width
        alpha = np.square(np.clip(roughness, 0, 1))
        return (alpha * alpha + width * width).clip(0, 1) ** 0.25
