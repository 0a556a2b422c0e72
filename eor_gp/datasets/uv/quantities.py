"""The titles of the three kinds of UV table: densities, fitted functions and bins."""

from eor_gp.datasets.selection import measurement_vocabulary
from eor_gp.datasets.tables.quantities import MEASURED, Quantity, spellings

DENSITY = Quantity(
    "log10_rho",
    spellings(
        "rho|uvld|density|uvdensity|luminositydensity|uvluminositydensity",
        "|uv|1500",
        "|ergshzmpc3|ergs1hz1mpc3",
    ),
    units=("erg/s/Hz/Mpc^3",),
    takes=(*MEASURED, "truncation"),
)
TRUNCATION = Quantity(
    "M_trunc",
    spellings("m|muv", "trunc|truncation|lim|limit|cut|max|min|faint") | {"truncation"},
    units=("mag",),
    is_label=True,
)

PHI_STAR = Quantity("phi_star", spellings("phistar", "|uv"), ("Mpc^-3", "Mpc^-3 mag^-1"), takes=MEASURED)
M_STAR = Quantity("M_star", spellings("mstar|muvstar|mstaruv"), units=("mag",), takes=MEASURED)
ALPHA = Quantity("alpha", spellings("alpha|faintendslope"), takes=MEASURED)
BETA = Quantity("beta", spellings("beta|brightendslope"), takes=MEASURED)
FORM = Quantity("form", spellings("form|function"), is_label=True)

MAGNITUDE = Quantity(
    "M_UV",
    spellings("m", "|uv|1500|1600|ab") | spellings("|abs|absolute|uv", "mag|magnitude", "|uv"),
    units=("mag",),
    is_axis=True,
)
PHI = Quantity(
    "phi", spellings("phi|numberdensity", "|uv|muv|m|k"), ("Mpc^-3 mag^-1", "Mpc^-3"), takes=MEASURED
)
WIDTH = Quantity("width", spellings("|bin|m|muv|mag|muvbin", "width|binsize"), units=("mag",), is_label=True)
HUBBLE = Quantity("H0", spellings("h0"), units=("km/s/Mpc",), is_label=True)
MATTER = Quantity("Omega_m", spellings("omegam|omegam0|om|om0"), is_label=True)
OF_BINS = (MAGNITUDE, PHI, WIDTH, HUBBLE, MATTER)

VOCABULARY = measurement_vocabulary(DENSITY, TRUNCATION, PHI_STAR, M_STAR, ALPHA, BETA, FORM, *OF_BINS)

USUAL_TRUNCATION = -17.0
TRUNCATION_RANGE = (-20.0, -8.0)
LOG10_DENSITY_RANGE = (20.0, 29.0)
