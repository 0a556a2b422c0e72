import pytest

from eor_gp.datasets.fractions import IONIZED, NEUTRAL
from eor_gp.datasets.tables.quantities import REDSHIFT, Vocabulary
from eor_gp.datasets.tables.titles import Title, parse_title
from eor_gp.datasets.tables.units import Unit
from eor_gp.datasets.uv.quantities import DENSITY, PHI_STAR

VOCABULARY = Vocabulary([REDSHIFT, IONIZED, NEUTRAL, DENSITY, PHI_STAR])


@pytest.mark.parametrize(
    ("text", "quantity", "meaning"),
    [
        *((text, NEUTRAL, {}) for text in (r"$\bar{x}_{\rm HI}$", "X-HI", "x_HI(z)", "<xHI>", "1 - Q")),
        (r"$x_{\ion{H}{1}}$\tablenotemark{a}", NEUTRAL, {}),
        ("Neutral fraction (x_HI) [-]", NEUTRAL, {}),
        ("x_HI (68% CL)", NEUTRAL, {"confidence": 0.68}),
        ("x_HI [%]", NEUTRAL, {"percent": True}),
        ("xHI (upper limit)", NEUTRAL, {"bound": -1}),
        ("xHIm", NEUTRAL, {"weighting": "mass"}),
        ("Q_volume_weighted", IONIZED, {"weighting": "volume"}),
        ("x_H2_sigma", IONIZED, {"role": "error"}),
        ("x_H2 sigma", IONIZED, {"role": "error"}),
        ("sigma_Q_hi", IONIZED, {"role": "error", "side": "upper"}),
        ("err/Q", IONIZED, {"role": "error", "relative": True}),
        ("E_xHI", NEUTRAL, {"role": "error", "side": "upper"}),
        ("l_xHI", NEUTRAL, {"role": "kind"}),
        ("sigma(z)", REDSHIFT, {"role": "error"}),
        ("err-", None, {"role": "error", "side": "lower"}),
        ("err95 (sys)", None, {"role": "error", "confidence": 0.95, "component": "systematic"}),
        ("log\u2081\u2080 \u03c1", DENSITY, {"logarithm": True}),
        ("log(rho/1e25) (M_UV < -13)", DENSITY, {"logarithm": True, "unit": Unit(1e25), "truncation": -13}),
        ("logphistar", PHI_STAR, {"logarithm": True}),
        ("\u03d5* (10\u207b\u00b3 Mpc\u207b\u00b3)", PHI_STAR, {"unit": Unit(1e-3, (("Mpc", -3),))}),
    ],
)
def test_every_part_has_its_meaning(text, quantity, meaning):
    assert parse_title(text, VOCABULARY)._replace(name="") == Title(text, quantity, **meaning)


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("Q_HeIII", "HeIII"),
        ("Q_lo", "lo"),
        ("sigma^2", "^2"),
        ("log z", "log"),
        ("z (95%)", "95%"),
        ("phi* x 10^3", "x 10^3"),
        ("slope", "slope"),
        ("Q_mass_volume", "volume"),
    ],
)
def test_the_part_that_is_not_understood_is_named(text, unknown):
    assert parse_title(text, VOCABULARY).unknown == unknown
