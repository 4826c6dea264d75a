"""The glTF PBR shader: glTF's layers made of the closures that Cycles and EEVEE have."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..brdf.algebra import TINY, dot, max3, mix, saturate
from ..brdf.clearcoat import coat_reflectance
from ..brdf.formulas import SPEC
from ..brdf.material import dielectric_f0
from ..brdf.microfacet import alpha_of, schlick_fresnel
from ..brdf.principled import anisotropy_from_gltf
from ..gltf.properties import PROPERTIES
from .graph.arithmetic import Socket
from .graph.build import set_input
from .graph.group import GroupGraph
from .inputs import PANELS, TOOLTIPS, direction, geometry, property_input

Inputs = SimpleNamespace
"""The group's input sockets, under the names of `Parameters`."""

_SINCE_VERSION_2 = ("thickness",)

_WALL_IOR = 10.0
"""High, so that refraction blurs nearly as much as the microfacets lean."""


def build(graph: GroupGraph) -> None:
    p, result = _interface(graph)
    with graph.frame("Normals"):
        view = geometry(graph, "Incoming")
        normal = direction(p.normal, "Normal").named("N")
        coat_normal = direction(p.clearcoat_normal, "Normal").named("Coat N")
        n_dot_v = np.abs(dot(normal, view)).named("N·V")
        coat_n_dot_v = dot(coat_normal, view).named("Coat N·V")
    with graph.frame("Dielectric F0"):
        f0 = dielectric_f0(p.ior, p.specular_color).named("F0")

    specular = _specular(graph, p, f0, normal)
    body = _body(graph, p, f0, normal, n_dot_v)
    with graph.frame("Sheen, over the base"):
        # EEVEE 4.5 deals reflections into two slots in turn. With the body's glass first, the
        # specular lobe and the coat each get their own.
        base = _under_sheen(graph, p, _add(body, specular), normal, n_dot_v)
    with graph.frame("Emission, clearcoat and alpha"):
        glow = {"Color": p.emissive_color, "Strength": p.emissive_strength}
        base = _add(base, graph.add("ShaderNodeEmission", glow))
        coat = graph.add(
            "ShaderNodeBsdfAnisotropic",
            {
                "Color": 1,
                "Roughness": np.sqrt(alpha_of(p.clearcoat_roughness)),
                "Normal": coat_normal,
            },
            distribution="GGX",
        ).named("Coat")
        weight = coat_reflectance(p.clearcoat, coat_n_dot_v, p.ior, SPEC).named("c·F(N·V)")
        clear = graph.add("ShaderNodeBsdfTransparent", {})
        surface = _mix(clear, _mix(base, coat, weight).named("Coat over Base"), p.alpha)
    with graph.frame("For the glTF exporter only: mixed in at 0, so never rendered"):
        surface = _mix(surface, _stand_in(graph, p), 0.0)
    set_input(result, surface.output)


def _interface(graph: GroupGraph) -> tuple[Inputs, Any]:
    """The inputs, and what feeds the output.

    Saved links and values follow the order in which sockets were made, so newer ones come last.
    """
    sockets: dict[str, Socket] = {}
    later = {}
    for title, fields in PANELS.items():
        panel = graph.tree.interface.new_panel(title, default_closed=True) if title else None
        for field in fields:
            if field in _SINCE_VERSION_2:
                later[field] = panel
            else:
                sockets[field] = property_input(graph, field, panel)
    result = graph.output("BSDF", "Shader", "The material's surface")
    sockets |= {field: property_input(graph, field, panel) for field, panel in later.items()}
    return Inputs(**sockets), result


def _specular(graph: GroupGraph, p: Inputs, f0: Socket, normal: Socket) -> Socket:
    """Exact. A Metallic BSDF with a white edge is GGX with Schlick's Fresnel term.

    That term is linear in F0 and F90, so one closure, scaled by F90, serves metal and dielectric.
    """
    with graph.frame("Anisotropy, in Blender's terms"):
        shape = _lobe_shape(graph, p)
    with graph.frame("Specular lobe of metal and dielectric"):
        f90 = mix(p.specular, 1.0, p.metallic).named("F90")
        color = mix(f0 * p.specular, p.base_color, p.metallic).named("F0") / np.maximum(f90, TINY)
        lobe = graph.add(
            "ShaderNodeBsdfMetallic",
            {"Base Color": color, "Edge Tint": 1, "Normal": normal, **shape},
            distribution="GGX",
            fresnel_type="F82",
        )
        return _scaled(lobe, f90)


def _lobe_shape(graph: GroupGraph, p: Inputs) -> dict[str, Socket]:
    roughness, anisotropy = anisotropy_from_gltf(np.sqrt(alpha_of(p.roughness)), p.anisotropy)
    u = graph.add("ShaderNodeTangent", {}, direction_type="UV_MAP").named("U")
    # Unlike a cross product, a normal map that points along V follows mirrored UVs.
    v = graph.add("ShaderNodeNormalMap", {"Color": (0.5, 1.0, 0.5)}).named("V")
    along = u * np.cos(p.anisotropy_direction) + v * np.sin(p.anisotropy_direction)
    return {
        "Roughness": roughness.named("Roughness"),
        "Anisotropy": anisotropy.named("Anisotropy"),
        # Cycles folds a product with 0, and then needs no tangents from the mesh.
        "Tangent": (along * (p.anisotropy > 0)).named("Tangent"),
    }


def _body(graph: GroupGraph, p: Inputs, f0: Socket, normal: Socket, n_dot_v: Socket) -> Socket:
    """The light that enters the dielectric, to be scattered back or passed through.

    glTF weights it by 1 - F(V·H), and no closure does. Two things stand in: V·H is guessed from
    N·V, and the normal leans a third of a degree towards the eye, which dims light from ahead.
    The three numbers are fitted over a lit sphere, for the least error with light and eye 130°
    apart that keeps it under 0.5 % up to 90°.
    """
    with graph.frame("Light that enters the dielectric: 1 - F"):
        v_dot_h = (0.4 + 0.8 * n_dot_v).named("Likely V·H")
        entering = (1 - p.specular * schlick_fresnel(max3(f0), v_dot_h)) * (1 - p.metallic)
        leaning = normal + geometry(graph, "Incoming") * (0.006 * p.specular)
        leaning = leaning.normalized().named("N, leaning to the eye")
    with graph.frame("Diffuse, or transmission"):
        diffuse = graph.add("ShaderNodeBsdfDiffuse", {"Color": p.base_color, "Normal": leaning})
        glass = _mix(_thin_wall(graph, p), _solid(graph, p, normal), p.thickness > 0)
        body = _mix(diffuse, glass, p.transmission)
        return _scaled(body, entering.named("Entering"))


def _thin_wall(graph: GroupGraph, p: Inputs) -> Socket:
    """Refraction about a normal that faces the eye, which blurs light without bending it."""
    # A microfacet that leans by θ turns a reflected ray by 2θ, and this one by (1 - 1/η)θ.
    roughness = p.roughness * math.sqrt(2 / (1 - 1 / _WALL_IOR))
    # Blender inverts the IOR on back faces.
    ior = mix(_WALL_IOR, 1 / _WALL_IOR, geometry(graph, "Backfacing"))
    return graph.add(
        "ShaderNodeBsdfRefraction",
        {
            "Color": p.base_color,
            "Roughness": saturate(roughness),
            "IOR": ior,
            "Normal": geometry(graph, "Incoming"),
        },
        distribution="GGX",
    ).named("Thin Wall")


def _solid(graph: GroupGraph, p: Inputs, normal: Socket) -> Socket:
    """Real refraction. Light is tinted on the way in, and may be turned back on the way out."""
    wall = {"Roughness": p.roughness, "IOR": p.ior, "Normal": normal}
    way_in = graph.add("BsdfRefraction", {"Color": p.base_color, **wall}, distribution="GGX")
    way_out = graph.add("BsdfGlass", {"Color": 1, **wall}, distribution="GGX")
    return _mix(way_in, way_out, geometry(graph, "Backfacing")).named("Solid")


def _under_sheen(
    graph: GroupGraph, p: Inputs, base: Socket, normal: Socket, n_dot_v: Socket
) -> Socket:
    """A diffuse layer that reflects as much towards the eye as glTF's sheen does.

    The Sheen BSDF is no closer to glTF in Cycles, and EEVEE draws it several times too bright.
    """
    # A fit to `brdf.sheen.albedo`, whose table nodes cannot hold.
    albedo = 0.8 * np.exp(-1.5 * n_dot_v / np.maximum(p.sheen_roughness, 0.03))
    color = (p.sheen_color * albedo.named("Sheen Albedo")).named("Sheen")
    sheen = graph.add("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": normal})
    return _add(_scaled(base, 1 - max3(color)), sheen)


def _stand_in(graph: GroupGraph, p: Inputs) -> Socket:
    """A Principled BSDF, through which the stock exporter finds textures and UV maps."""
    rows = (PROPERTIES[field] for field in TOOLTIPS)
    inputs = {row.principled: getattr(p, row.field) for row in rows if row.principled}
    inputs |= {
        # The exporter keeps an IOR only beside another extension. A trace less specular adds one.
        "Specular IOR Level": p.specular * (0.5 - 5e-5 * (np.abs(p.ior - 1.5) > 1e-4)),
        "Anisotropic Rotation": p.anisotropy_direction / math.tau,
        "Sheen Weight": 1.0,
    }
    return graph.add("ShaderNodeBsdfPrincipled", inputs)


def _add(first: Socket, second: Socket) -> Socket:
    return first.graph.add("ShaderNodeAddShader", {0: first, 1: second})


def _mix(first: Socket, second: Socket, factor: Any) -> Socket:
    return first.graph.add("ShaderNodeMixShader", {0: factor, 1: first, 2: second})


def _scaled(shader: Socket, weight: Socket) -> Socket:
    return shader.graph.add("ShaderNodeMixShader", {0: weight, 2: shader}).named("Scale")
