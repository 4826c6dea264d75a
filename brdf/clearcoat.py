"""KHR_materials_clearcoat: a second GGX lobe that dims everything below it."""

from .algebra import Scalar
from .formulas import Formulas
from .microfacet import Angles, Lobe, f0_of, ggx_lobe, schlick_fresnel

COAT_IOR = 1.5


def coat_reflectance(weight: Scalar, cosine: Scalar, ior: Scalar, formulas: Formulas) -> Scalar:
    """c·F: the share of light that the coat takes. `ior` is that of the material below it."""
    return weight * schlick_fresnel(f0_of(ior if formulas.coat_follows_ior else COAT_IOR), cosine)


def coat_lobe(
    angles: Angles, weight: Scalar, roughness: Scalar, ior: Scalar, formulas: Formulas
) -> Lobe:
    """The lobe about the coat's own normal. Its F includes the weight; the base keeps 1 - F."""
    cosine = angles.v_dot_h if formulas.coat_fresnel_at_half else angles.n_dot_v
    return ggx_lobe(angles, roughness, coat_reflectance(weight, cosine, ior, formulas))
