import pytest

from eor_gp.datasets.tables.units import UnitError, conversion, parse_unit

DENSITY = ("erg/s/Hz/Mpc^3",)
COUNTS = ("Mpc^-3 mag^-1", "Mpc^-3")


@pytest.mark.parametrize(
    ("text", "accepted", "factor"),
    [
        ("ergs s-1 Hz-1 cMpc-3", DENSITY, 1),
        ("10^25 erg / (Hz s Mpc3)", DENSITY, 1e25),
        ("erg.Hz**-1.s**-1.Mpc^(-3)", DENSITY, 1),
        ("W/Hz/Gpc^3", DENSITY, 1e7 / 1e9),
        ("x10-3 /Mpc3/mag", COUNTS, 1e-3),
        ("0.01 galaxies per Mpc^3", COUNTS, 0.01),
        ("Mpc^-3 dex^-1", COUNTS, 0.4),
        ("1e-6", COUNTS, 1e-6),
        ("K^2", ("mK^2",), 1e6),
    ],
)
def test_conversions(text, accepted, factor):
    assert conversion(parse_unit(text), accepted) == pytest.approx(factor, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("erg/s/Hz/(Mpc/h)^3", "the h that"),
        ("erg/s/Hz/pMpc^3", "comoving"),
        ("erg/s/Mpc^3", "not in erg/s/Hz/Mpc"),
        ("erg/s/Hz/Mpc^3 intrinsic", "'intrinsic' is not understood"),
        ("/1e3", "/1e3"),
        ("x26.5", "x26.5"),
        ("model/model", "model"),
        ("(Mpc", "Mpc"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(UnitError, match=message):
        conversion(parse_unit(text), DENSITY)
