"""What is known of one engine."""

from dataclasses import dataclass
from functools import cached_property

from ..brdf.formulas import Formulas
from ..brdf.material import Shading
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from .loader import Departure, Ignores, LoadedMaterial


@dataclass(frozen=True)
class Engine:
    name: str
    """As `--target` takes it."""
    label: str
    version: str
    """The one that was measured."""
    shading: type[Shading]
    loader: tuple[Departure, ...] = ()
    """Where it departs from the specification in reading a material, in the order of effect."""

    # What a repair must keep to, so that none of the departures applies.
    uv_sets: int | None = None
    """How many UV sets a material may use."""
    shares_lookup: bool = False
    """All maps of a material take the base colour map's transform and sampler. Without such a map
    they take none. Both axes repeat, or both are clamped."""
    rotates_textures: bool = True
    reads_webp: bool = True
    needs_tangents: bool = False
    """Without TANGENT, a normal map or anisotropy does not follow MikkTSpace."""

    @property
    def title(self) -> str:
        return f"{self.label} {self.version}"

    @cached_property
    def formulas(self) -> Formulas:
        return Formulas(self.name, f"What {self.title} computes", shading=lambda: self.shading)

    @cached_property
    def ignored(self) -> frozenset[str]:
        """The fields of `Parameters` that never have any effect."""
        return frozenset(f for d in self.loader if isinstance(d, Ignores) for f in d.fields)

    def read(self, material: Material) -> Material:
        """The material as this engine's loader makes it."""
        return LoadedMaterial(material, self.loader) if self.loader else material

    def departures(self, material: Material, primitive: Primitive) -> dict[Departure, set[str]]:
        """Those that bear on a material of the file, each with the fields that it may change."""
        return LoadedMaterial(material, self.loader).changed_fields(primitive)
