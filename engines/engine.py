"""What is known of one engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..brdf.formulas import Formulas
from ..brdf.material import Shading
from ..brdf.parameters import Parameters
from ..gltf.channels import Channel
from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from .loader import Departure, Ignores, LoadedMaterial, Misplays
from .terms import RealTimeSky


@dataclass(frozen=True)
class Engine:
    name: str
    """As `--target` takes it."""
    label: str
    version: str
    """The one that is described."""
    shading: type[Shading]
    coat_dims_emission: bool = field(default=True, kw_only=True)
    loader: tuple[Departure, ...] = ()
    """Where it departs from the specification in reading a material, in the order of effect."""
    lacks: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The extensions, other than those of materials, that it cannot read."""
    plays_pointers: bool = field(default=True, kw_only=True)
    """It plays `KHR_animation_pointer` channels on materials, with no plug-in."""
    player: tuple[Misplays, ...] = field(default=(), kw_only=True)
    """Where it departs from the specification in that. The first that applies counts."""

    # What a repair must keep to, so that none of the departures applies.
    uv_sets: int | None = None
    """How many UV sets a material may use."""
    shares_lookup: bool = False
    """All maps of a material take the base colour map's transform and sampler. Without such a map
    they take none. Both axes repeat, or both are clamped."""
    rotates_textures: bool = True
    scales_normals: bool = True
    """A normal map's scale may pass 1."""
    reads_webp: bool = True
    reads_vertex_colors: bool = True
    needs_tangents: bool = False
    """Without TANGENT, a normal map or anisotropy does not follow MikkTSpace."""
    avoids: Callable[[Parameters], set[str]] = lambda p: set()
    """The extensions that it reads, but not beside the others which these values need."""
    compensate: Callable[[Parameters, Parameters], Parameters] = lambda p, typical: p
    """The values to write, so that it arrives at the given ones. The second argument is the whole
    material at some points, and decides what must be the same for all of it."""
    compensate_keys: Callable[[str, np.ndarray], np.ndarray] = lambda path, values: values
    """The same for the (components, keys) of a channel."""

    @property
    def title(self) -> str:
        return f"{self.label} {self.version}"

    def tells(self, departure: Departure) -> str:
        """With the version, since another may not do it."""
        return departure.sentence.format(engine=self.title)

    @cached_property
    def formulas(self) -> Formulas:
        return Formulas(
            self.name,
            f"What {self.title} computes",
            coat_dims_emission=self.coat_dims_emission,
            shading=lambda: self.shading,
            sky=lambda: RealTimeSky,
        )

    @cached_property
    def ignored(self) -> frozenset[str]:
        """The fields of `Parameters` that never have any effect."""
        always = (d for d in self.loader if isinstance(d, Ignores) and not d.beside)
        return frozenset(name for departure in always for name in departure.fields)

    def read(self, material: Material) -> Material:
        """The material as this engine's loader makes it."""
        return LoadedMaterial(material, self.loader) if self.loader else material

    def misplaying(self, channel: Channel) -> Misplays | None:
        return next((departure for departure in self.player if departure.applies(channel)), None)

    def play(self, channel: Channel) -> Channel | None:
        """The channel as this engine plays it, if it does."""
        departure = self.misplaying(channel)
        return departure.change(channel) if departure else channel

    def plays(self, path: str) -> bool:
        """Whether it plays a linear channel on that path within a material."""
        return self.plays_pointers and bool(
            self.play(Channel(0, path, np.zeros(1), np.ones((1, 1))))
        )

    def departures(
        self, material: Material, primitive: Primitive
    ) -> dict[Departure, tuple[str, ...]]:
        """Those that bear on a material of the file, each with the fields that it may change."""
        return LoadedMaterial(material, self.loader).changed_fields(primitive)
