"""Cosmological parameters: from the names that a user may write to those that CLASS reads."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.base.errors import InputError, require_within
from eor_gp.reionization.models import Range

# CLASS reads one name from each group. The first is the one that the fiducial cosmology sets.
_ALTERNATIVES = (
    ("h", "H0", "100*theta_s", "theta_s_100"),
    ("omega_b", "Omega_b"),
    ("omega_cdm", "Omega_cdm", "omega_m", "Omega_m"),
    ("A_s", "ln_A_s_1e10", "sigma8", "S8"),
    ("n_s",),
)
NEUTRINO_SUMS = ("M_tot", "M_nu", "Mnu", r"{\sum}m_nu", r"{\sum}mnu")
NEUTRINO_EV = 93.14  # the sum of masses for Omega h^2 = 1, as MontePython has it

COSMOLOGICAL = (*(name for group in _ALTERNATIVES for name in group), "ln10^{10}A_s", "S_8", *NEUTRINO_SUMS)
# MontePython 3.6 rewrites these parameters too, and `class_arguments` does not.
REWRITTEN = (
    r"Omega_L(ambda)?|exp_m_2_tau_As|f_cdi|beta|m_s_eff|log10(N_dg|fn|Gamma)|.*_(NH|IH|camb)|.*__[1-9]"
)
# Wide enough for any cosmology in use, and narrow enough to catch H0 given as h, or 100 omega_b as omega_b.
_PLAUSIBLE = {
    "h": (0.2, 2.0),
    "H0": (20.0, 200.0),
    "omega_b": (1e-3, 0.2),
    "Omega_b": (1e-3, 0.5),
    "A_s": (0.0, 1e-6),
}


def require_plausible(values: Mapping[str, Any], parameters: Mapping[str, Range]) -> None:
    """Refuse a number outside the domain of the model's `parameters`, or a slip in a cosmological unit."""
    for name, value in values.items():
        low, high = parameters[name].domain if name in parameters else _PLAUSIBLE.get(name, (-np.inf, np.inf))
        if isinstance(value, int | float):
            require_within(repr(name), value, low, high, name=name)


def _require_companions(cosmology: Mapping[str, Any]) -> None:
    """CLASS reads some parameters only beside others."""
    masses = sorted(cosmology.keys() & {"m_ncdm", "omega_ncdm", "Omega_ncdm", *NEUTRINO_SUMS})
    if masses and not np.any(cosmology.get("N_ncdm", 0)):
        raise InputError(f"{masses[0]!r} needs N_ncdm, the number of massive species.", name=masses[0])
    if np.any(cosmology.get("N_ncdm", 0)) and not masses:
        raise InputError("N_ncdm needs a mass: m_ncdm, M_tot or omega_ncdm.", name="N_ncdm")
    for name, value in cosmology.items():
        if isinstance(value, list | tuple):
            raise InputError(
                f"{name} is the list {value!r}. Decimals take a point, not a comma; several values go in one "
                "text, as in '0.02, 0.04'.",
                name=name,
            )
    for name in sorted(cosmology.keys() & {"w0_fld", "wa_fld", "w0wa"}):
        if not cosmology.keys() & {"Omega_Lambda", "Omega_fld"}:
            raise InputError(f"{name!r} needs Omega_Lambda = 0, which makes dark energy a fluid.", name=name)


def hubble_parameter(cosmology: Mapping[str, Any]) -> Any:
    """h, or None if CLASS has to find it."""
    return cosmology["H0"] / 100 if "H0" in cosmology else cosmology.get("h")


def physical_density(cosmology: Mapping[str, Any], species: str) -> Any:
    """Omega h^2, from whichever of the two was given."""
    if f"omega_{species}" in cosmology:
        return cosmology[f"omega_{species}"]
    return cosmology[f"Omega_{species}"] * hubble_parameter(cosmology) ** 2


def massive_neutrinos(cosmology: Mapping[str, Any]) -> Any:
    if not np.any(cosmology.get("N_ncdm", 0)):
        return 0.0
    if "m_ncdm" not in cosmology:
        return physical_density(cosmology, "ncdm")
    masses, counts = cosmology["m_ncdm"], cosmology.get("deg_ncdm", 1.0)
    if isinstance(masses, str):
        return (
            np.sum(np.array(masses.split(","), float) * np.array(str(counts).split(","), float)) / NEUTRINO_EV
        )
    return masses * counts / NEUTRINO_EV


def class_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """Cosmological parameters as CLASS reads them, with the fiducial value of any that is missing.

    Values may be arrays. Names that MontePython rewrites are rewritten as it does, so every engine
    arrives at the same arguments.
    """
    _require_companions(cosmology := dict(given))
    if "ln10^{10}A_s" in cosmology and "A_s" not in cosmology:
        cosmology["A_s"] = 1e-10 * np.exp(cosmology.pop("ln10^{10}A_s"))
    for name in cosmology.keys() & NEUTRINO_SUMS:
        cosmology["m_ncdm"] = cosmology.pop(name) / np.asarray(cosmology.get("deg_ncdm", 1.0), float)[()]
    if "w0wa" in cosmology:
        cosmology["wa_fld"] = cosmology.pop("w0wa") - cosmology.get("w0_fld", -1.0)
    if "bbn/" in (table := str(cosmology.get("sBBN file"))):  # classy puts its own folder in front
        cosmology["sBBN file"] = f"/external/bbn/{PurePosixPath(table).name}"

    for group in _ALTERNATIVES:
        found = [
            name
            for name in cosmology
            if name in group or (group[0] == "A_s" and name in ("S_8", "ln10^{10}A_s"))
        ]
        if len(found) > 1:
            raise InputError(
                f"{found[0]!r} and {found[1]!r} set the same thing. Give one of them.", name=found[1]
            )
        if not found:
            cosmology[group[0]] = FIDUCIAL[group[0]]

    h = hubble_parameter(cosmology)
    if h is None:
        if "S_8" in cosmology:
            raise InputError("'S_8' needs h or H0. With 100*theta_s, use CLASS's 'S8'.", name="S_8")
        return cosmology
    if cosmology.keys() & {"omega_m", "Omega_m", "S_8"}:
        others = physical_density(cosmology, "b") + massive_neutrinos(cosmology)
        if "omega_m" in cosmology:
            cosmology["omega_cdm"] = cosmology.pop("omega_m") - others
        elif "Omega_m" in cosmology:
            cosmology["Omega_cdm"] = cosmology.pop("Omega_m") - others / h**2
        if "S_8" in cosmology:
            matter = others + physical_density(cosmology, "cdm")
            cosmology["sigma8"] = cosmology.pop("S_8") * np.sqrt(0.3 * h**2 / matter)
    return cosmology
