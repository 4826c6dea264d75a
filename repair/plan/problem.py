"""All that the planning of one material's maps works from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...gltf.properties import PROPERTIES
from ...probe.material.shader import ShaderGraph
from ..options import FixOptions
from ..textures.baker import Size
from ..textures.files import Candidate, TextureFile
from ..textures.packing import channel_count, pack_of, packed
from .effort import affordable_edge_samples, affordable_width
from .forecast import Forecast
from .inputs import feeding
from .own_images import OwnImages
from .parts import Part, Values
from .permissions import Permissions
from .price import Objective
from .requirements import Requirements

LEAST = 128
"""A texture smaller than this would save next to nothing."""
LARGEST = 2048
"""The side to which a texture grows, unless a larger one is allowed and should make it pass."""

Fields = tuple[str, ...]
"""Those of one pack that vary."""


@dataclass(frozen=True)
class Problem:
    required: Requirements
    parts: Sequence[Part]
    forecast: Forecast
    objective: Objective
    options: FixOptions
    permissions: Permissions
    own_images: OwnImages
    least_width: int = LEAST
    """Of a texture that is baked over the surface."""

    @property
    def goal(self) -> float:
        return self.objective.goal

    @property
    def shader(self) -> ShaderGraph:
        return self.parts[0].survey.shader

    def most_width(self, fields: Fields) -> int:
        """Of an atlas."""
        chosen = self.options.size or self.options.max_size
        return chosen or min(affordable_width(feeding(self.shader, fields)), LARGEST)

    def edge_samples(self, fields: Fields) -> int:
        return affordable_edge_samples(feeding(self.shader, fields))

    def texture(self, planes: Values, least_size: Size | None) -> tuple[Candidate, Values]:
        """The image of some baked fields, and the factors to read it with."""
        rows = [PROPERTIES[field] for field in planes]
        idle = frozenset(
            field
            for field in pack_of(rows[0].field)
            if not any(copy.means[field].any() for part in self.parts for copy in part.copies)
        )
        codes, factors = packed(planes, idle, self.required.engine.scales_normals)
        name = f"{self.shader.material.name} {' '.join(row.label for row in rows)}"
        is_color = any(row.is_color for row in rows)
        return TextureFile(name, codes, is_color, least_size).master, factors


def by_field(image: np.ndarray, fields: Sequence[str]) -> Mapping[str, np.ndarray]:
    """Splits the channels of a bake."""
    ends = np.cumsum([channel_count(field) for field in fields])
    return dict(zip(fields, np.split(image, ends[:-1]), strict=True))
