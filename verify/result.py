"""What a check finds. Plain data, which crosses from the background Blender to its caller."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Severity = Literal["error", "warning", "note"]
Verdict = Literal["fail", "unchecked", "pass"]

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Both from the worst to the best."""

NO_MATERIALS = "NO_MATERIALS"
"""The code of the finding that keeps a file with nothing to check from passing."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    input: str
    """The shader's socket, or "Surface" when the fault lies outside one Principled BSDF."""
    node_path: tuple[str, ...]
    """The names of the group nodes that lead to the node at fault, then its own. May be empty."""
    loss: float
    area: float
    """The share of the material's surface on which the difference can be seen."""
    message: str
    remedy: str
    objects: tuple[str, ...] = ()
    """For a finding about the file as a whole: the objects concerned, by `Object.name_full`."""
    fixable: bool = False
    """Whether Fix can act on it."""
    is_ignored: bool = False
    """It is a note only because the user accepts it."""

    def ignored(self) -> "Finding":
        return self if self.severity == "note" else replace(self, severity="note", is_ignored=True)

    @property
    def rank(self) -> tuple[int, float, str, str]:
        """Sorts the worst first."""
        return SEVERITIES.index(self.severity), -round(self.loss, 2), self.input, self.code

    @property
    def calls_for_fix(self) -> bool:
        return self.fixable and self.severity != "note"

    @property
    def node(self) -> str | None:
        return self.node_path[-1] if self.node_path else None


@dataclass(frozen=True)
class LossMap:
    """Where on one object the loss lies."""

    object: str
    points: bytes
    """float32 rows of x, y, z, nx, ny, nz, loss: world positions and normals, as exported."""
    spacing: float
    """The mean distance between neighbouring points."""


@dataclass(frozen=True)
class Pictures:
    """Square 8-bit PNG files of the material on its worst object, and SVG plots."""

    blender: bytes
    gltf: bytes
    difference: bytes
    loss: bytes
    lobes: str


@dataclass(frozen=True)
class AssetPictures:
    """PNG files of all that a file holds, from one viewpoint."""

    reference: bytes | None
    """As Blender shades it. None for a file alone, or where that is not asked for."""
    gltf: bytes
    unmeasured: tuple[str, ...] = ()
    """The objects that are hatched in `reference`, because Blender's shading of them is unknown."""


@dataclass(frozen=True)
class MaterialResult:
    name: str
    """`Material.name_full`."""
    export_loss: float | None
    model_gap: float | None
    coverage: float
    """The share of the exported surface that could be measured."""
    complete: bool
    """Whether enough of it could be measured for a pass."""
    findings: tuple[Finding, ...] = ()
    objects: tuple[str, ...] = ()
    """The objects that use it, by `Object.name_full`, worst first."""
    pictures: Pictures | None = None
    loss_maps: tuple[LossMap, ...] = field(default=(), repr=False)
    is_cut_short: bool = False
    """The measurement ended at a failure, so its loss may be larger and its faults more."""
    frame: int | None = None
    """For an animated material, the frame of its worst loss. The rest is about that frame."""

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return "fail"
        return "pass" if self.complete else "unchecked"

    @property
    def rank(self) -> tuple[int, float, str]:
        """Sorts the worst first."""
        return VERDICTS.index(self.verdict), -round(self.export_loss or 0, 2), self.name


@dataclass(frozen=True)
class TextureSize:
    name: str
    format: str
    """One of PNG, JPEG, WebP, lossless WebP, KTX2 and AVIF."""
    width: int
    height: int
    bytes: int
    gpu_bytes: int
    """With mipmaps: RGBA8, or for KTX2 the block format that it is transcoded to."""
    texels_per_metre: float | None
    """Over all the surfaces that show it. None if they have no area."""
    materials: tuple[str, ...]
    """Their names in the file."""


@dataclass(frozen=True)
class Sizes:
    bytes: int
    """Of the file, with the buffers and images that lie beside it."""
    triangles: int
    """As drawn, so each copy of a mesh counts."""
    textures: tuple[TextureSize, ...]
    """One for each image that a surface shows, the heaviest first."""

    @property
    def texture_bytes(self) -> int:
        return sum(texture.bytes for texture in self.textures)

    @property
    def gpu_bytes(self) -> int:
        return sum(texture.gpu_bytes for texture in self.textures)


@dataclass(frozen=True)
class Scope:
    """What a check was limited to, and so what a pass speaks for."""

    against: str | None = None
    """The glTF file that was checked in place of a fresh export."""
    materials: tuple[str, ...] | None = None
    objects: tuple[str, ...] | None = None
    export_options: tuple[tuple[str, str], ...] = ()
    """Those that were given over the file's own, with their values as text."""

    @property
    def is_partial(self) -> bool:
        return self.materials is not None or self.objects is not None


@dataclass(frozen=True)
class FileResult:
    path: str
    error: str | None = None
    """Why the file could not be checked at all."""
    materials: tuple[MaterialResult, ...] = ()
    """Worst first."""
    findings: tuple[Finding, ...] = ()
    """About the export as a whole."""
    sizes: Sizes | None = None
    """Of the glTF file, where one was given or written."""
    pictures: AssetPictures | None = None
    scope: Scope = Scope()

    @property
    def verdict(self) -> Verdict:
        """The worst of `verdicts`."""
        return min(self.verdicts, key=VERDICTS.index, default=VERDICTS[-1])

    @property
    def verdicts(self) -> set[Verdict]:
        """Those of its materials, and of the file as a whole."""
        verdicts = {material.verdict for material in self.materials}
        if any(finding.severity == "error" for finding in self.findings):
            verdicts.add("fail")
        if self.error or any(
            f.code == NO_MATERIALS and f.severity != "note" for f in self.findings
        ):
            verdicts.add("unchecked")
        return verdicts

    @property
    def exit_status(self) -> int:
        """0 if all passed, 1 if something failed, 2 if something could not be checked."""
        return 2 if "unchecked" in self.verdicts else int("fail" in self.verdicts)


@dataclass(frozen=True)
class Report:
    blender: str
    formulas: str
    tolerance: float
    files: tuple[FileResult, ...]
    target: str = "gltf"

    @property
    def exit_status(self) -> int:
        return max((file.exit_status for file in self.files), default=0)
