"""Draws all of a file at once. The viewpoint follows from its shape alone, so pictures compare."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.formulas import Formulas
from ...gltf.materials import Material
from ...gltf.scene import Instance
from ..compare.metric import largest
from .canvas import png_of_light
from .studio import Studio
from .view import ABOVE, FRONT, Camera, View

SIZE = 384

_SAMPLES = 2  # along each side of a pixel
_MOST_SURFACES = 2000  # in a crowd, each is a speck, and they are thinned out
_LOW = 0.25  # what is lower than this for its width, such as a floor plan, is seen from above

Views = dict[int, View]
"""The view of each surface that is seen, by its index."""

Shade = Callable[[Views, Vector], Iterator[tuple[np.ndarray, Vector]]]
"""Gives pixels and their radiance, from a layer and the picture of what lies behind it."""


def camera_for(instances: Sequence[Instance]) -> Camera:
    """One that shows them all. Each has an area."""
    kept = [instances[index] for index in _thinned(instances)]
    boxes = np.array([instance.bounds() for instance in kept])
    *sides, height = boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)
    return Camera(kept, ABOVE if height < _LOW * max(sides) else FRONT, SIZE * _SAMPLES)


def _thinned(instances: Sequence[Instance]) -> list[int]:
    areas = np.array([instance.area for instance in instances])
    return sorted(largest(areas, _MOST_SURFACES).tolist()) if instances else []


class Overview:
    """Surfaces before a camera: the opaque ones, and the nearest clear ones in front of them."""

    def __init__(
        self,
        surfaces: Sequence[tuple[Instance, Material]],
        camera: Camera | None = None,
        also_clear: Container[int] = (),
    ) -> None:
        """Each surface has an area. Those `also_clear`, by index, count as clear in any case."""
        self._surfaces = surfaces
        instances = _thinned([instance for instance, _ in surfaces])
        self._camera = camera or camera_for([instance for instance, _ in surfaces])
        clear = {i for i in instances if i in also_clear or _is_clear(surfaces[i][1])}
        opaque = [index for index in instances if index not in clear]
        self._layers = [self._layer(opaque)]
        if clear:
            nearest = self._layer(list(instances))
            self._layers.append({index: nearest[index] for index in sorted(clear & nearest.keys())})

    def as_gltf(self, formulas: Formulas) -> bytes:
        def shade(layer: Views, behind: Vector) -> Iterator[tuple[np.ndarray, Vector]]:
            for index, view in layer.items():
                studio = Studio(view, np.arange(len(view.points)), behind)
                yield view.pixels, studio.gltf(self._surfaces[index][1].at(view.points), formulas)

        return self.draw(shade)

    def draw(self, shade: Shade) -> bytes:
        """A PNG whose light is averaged over each pixel before it is tone-mapped."""
        light = np.full((3, self._camera.size**2), np.nan, np.float32)
        for layer in self._layers:
            for pixels, radiance in list(shade(layer, light)):
                light[:, pixels] = radiance
        return png_of_light(light.reshape(3, SIZE, _SAMPLES, SIZE, _SAMPLES))

    def _layer(self, indices: list[int]) -> Views:
        surfaces = [self._surfaces[index] for index in indices]
        culled = {instance for instance, material in surfaces if not material.double_sided}
        views, _ = self._camera.look([instance for instance, _ in surfaces], culled)
        return {indices[i]: replace(view, whole=self._camera.ball) for i, view in views.items()}


def _is_clear(material: Material) -> bool:
    return material.alpha_mode != "OPAQUE" or bool(material.factor("transmission"))
