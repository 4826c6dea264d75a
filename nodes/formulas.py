"""The formula groups. Each is built by running a function of `brdf` on the group's inputs."""

from dataclasses import replace
from inspect import unwrap

from ..brdf import microfacet
from ..brdf.algebra import mix
from ..brdf.formulas import COOK_TORRANCE, SPEC
from ..brdf.material import Shading
from ..brdf.microfacet import Angles, Lobe
from ..brdf.parameters import Parameters
from . import CLEARCOAT_BRDF, DISTRIBUTION, FRESNEL, GROUPS, SPECULAR_BRDF, VISIBILITY
from .graph.arithmetic import Socket
from .graph.group import GroupGraph
from .inputs import direction, property_input

Socket.TERMS.update(
    {
        microfacet.ggx_distribution: DISTRIBUTION,
        microfacet.smith_visibility: VISIBILITY,
        microfacet.schlick_fresnel: FRESNEL,
    }
)


def _distribution(graph: GroupGraph) -> None:
    n_dot_h, alpha = _cosine(graph, "NdotH", "the normal and the half vector"), _alpha(graph)
    given = graph.input(
        "Sine Squared",
        "Float",
        "1 - (N·H)² worked out from the vectors, which keeps sharp highlights exact. "
        "Below 0, it is taken from NdotH",
        default_value=-1.0,
        hide_value=True,
    )
    with graph.frame("sin², unless it is given"):
        sin2_h = (given < 0) * microfacet.sine_squared(n_dot_h) + (given > 0) * given
    with graph.frame("D = α² / (π (sin² + α² (N·H)²)²)"):
        value = unwrap(microfacet.ggx_distribution)(n_dot_h, alpha, sin2_h.named("sin²"))
    graph.output("D", "Float", GROUPS[DISTRIBUTION], value.named("D"))


def _visibility(graph: GroupGraph) -> None:
    n_dot_l = _cosine(graph, "NdotL", "the normal and the light")
    n_dot_v = _cosine(graph, "NdotV", "the normal and the view")
    alpha = _alpha(graph)
    with graph.frame("Height-correlated Smith: V = G / (4 N·L N·V)"):
        value = unwrap(microfacet.smith_visibility)(n_dot_l, n_dot_v, alpha)
    graph.output("V", "Float", GROUPS[VISIBILITY], value.named("V"))


def _fresnel(graph: GroupGraph) -> None:
    f0 = graph.input("F0", "Color", "Head-on reflectance", default_value=(0.04, 0.04, 0.04, 1))
    cosine = _cosine(graph, "Cosine", "the view and the half vector, or the normal")
    with graph.frame("F = F0 + (1 - F0)(1 - |cosine|)⁵"):
        value = unwrap(microfacet.schlick_fresnel)(f0, cosine)
    graph.output("F", "Color", GROUPS[FRESNEL], value.named("F"))


def _specular(graph: GroupGraph) -> None:
    light, view, normal = _directions(graph)
    fields = ("base_color", "metallic", "roughness", "ior", "specular", "specular_color")
    values: dict = {field: property_input(graph, field) for field in fields}
    shading = Shading(Parameters(normal=normal, **values), light, view)
    with graph.frame("Angles"):
        _label(shading.angles)
    with graph.frame("Specular lobe: D·V·F"):
        _lobe_outputs(graph, shading.specular, "Color")


def _clearcoat(graph: GroupGraph) -> None:
    light, view, normal = _directions(graph)
    fields = ("clearcoat", "clearcoat_roughness", "ior")
    values: dict = {field: property_input(graph, field) for field in fields}
    inputs = graph.tree.interface.items_tree
    inputs["Clearcoat"].default_value, inputs["Clearcoat Roughness"].default_value = 1.0, 0.2
    inputs["IOR"].description = "Sets the coat's F0 in the Cook-Torrance form only"
    textbook = graph.input(
        "Cook-Torrance",
        "Bool",
        "Take Fresnel at V·H with F0 from the IOR. Off is the glTF text: N·V and 0.04",
    )
    parameters = Parameters(clearcoat_normal=normal, **values)
    spec, cook_torrance = (Shading(parameters, light, view, f) for f in (SPEC, COOK_TORRANCE))
    with graph.frame("Angles"):
        _label(spec.coat_angles)
    with graph.frame("Coat lobe in the chosen form: D·V·F, where F includes the weight"):
        fresnel = mix(
            spec.clearcoat.fresnel.named("F, spec"),
            cook_torrance.clearcoat.fresnel.named("F, Cook-Torrance"),
            textbook,
        )
        spec.clearcoat = replace(spec.clearcoat, fresnel=fresnel)
        _lobe_outputs(graph, spec.clearcoat, "Float")
        attenuation = spec.attenuation.named("Attenuation")
    graph.output("Attenuation", "Float", "What to multiply the base's BRDF by", attenuation)


BUILDERS = {
    SPECULAR_BRDF: _specular,
    CLEARCOAT_BRDF: _clearcoat,
    DISTRIBUTION: _distribution,
    VISIBILITY: _visibility,
    FRESNEL: _fresnel,
}


def _cosine(graph: GroupGraph, name: str, between: str) -> Socket:
    description = f"The cosine between {between}"
    return graph.input(name, "Float", description, default_value=1.0, min_value=-1, max_value=1)


def _alpha(graph: GroupGraph) -> Socket:
    description = "α: the square of the roughness"
    return graph.input("Alpha", "Float", description, default_value=0.25, min_value=0, max_value=1)


def _directions(graph: GroupGraph) -> tuple[Socket, Socket, Socket]:
    light = graph.input("Light", "Vector", "Towards the light", default_value=(0, 0, 1))
    view = graph.input("View", "Vector", "Towards the eye. Unlinked, the camera", hide_value=True)
    normal = graph.input("Normal", "Vector", "Unlinked, the vertex normal", hide_value=True)
    with graph.frame("Unit directions"):
        return (
            light.normalized().named("L"),
            direction(view, "Incoming").named("V"),
            direction(normal, "Normal").named("N"),
        )


def _label(angles: Angles) -> None:
    for field, label in zip(vars(angles), ("N·L", "N·V", "N·H", "V·H", "sin²"), strict=True):
        getattr(angles, field).named(label)


def _lobe_outputs(graph: GroupGraph, lobe: Lobe, kind: str) -> None:
    graph.output("BRDF", kind, "D·V·F, without the cosine of the light", lobe.brdf.named("BRDF"))
    graph.output("D", "Float", GROUPS[DISTRIBUTION], lobe.distribution)
    graph.output("V", "Float", GROUPS[VISIBILITY], lobe.visibility.named("V, above the horizon"))
    graph.output("F", kind, GROUPS[FRESNEL], lobe.fresnel.named("F"))
