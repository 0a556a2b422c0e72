"""What a run's cosmology is to the emulator, and where the emulator bounds that run's parameters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import Background
from eor_gp.base.errors import InputError
from eor_gp.reionization.emulator.emulator import Emulator
from eor_gp.reionization.models import Range

from .names import COSMOLOGICAL, NEUTRINO_EV, NEUTRINO_SUMS, massive_neutrinos
from .spectra import Cosmology

Z_BUBBLES = 7.0  # of eor_z7, and of the derived Q_HI
MAX_NEUTRINO_EV = 0.1  # their sum; the simulations count them as cold matter
# A run's names for the emulator's parameters, and the factor between them.
_NAMES = {
    **{name: (name, 1.0) for name in ("Omega_m", "Omega_b", "h", "sigma8", "n_s")},
    "H0": ("h", 100.0),
    "w0_fld": ("w0", 1.0),
}
_GEOMETRY = {"w0_fld", "wa_fld", "w0wa", "Omega_k"}  # with which the CMB no longer holds h
_UNSIMULATED = ("Omega_k", "wa_fld", "alpha_s")


def emulator_inputs(cosmology: Cosmology, background: Background, sigma8: Array) -> dict[str, Array]:
    square = background.h**2
    return {
        "Omega_m": background.omega_m / square,
        "Omega_b": background.omega_b / square,
        "h": background.h,
        "sigma8": sigma8,
        "n_s": np.atleast_1d(cosmology["n_s"]),
        "w0": np.atleast_1d(np.asarray(cosmology.get("w0_fld", -1.0), dtype=float)),
    }


def cmb_holds_cosmology(fixed: Mapping[str, Any], varied: Collection[str], l_max: int) -> bool:
    """Whether the run has a CMB, its own or a host's, that keeps it far from the emulator's edges."""
    return bool(l_max or "tCl" in str(fixed.get("output"))) and not _GEOMETRY.intersection(varied)


def bounded(parameters: Mapping[str, Range], emulators: Sequence[Emulator], held: bool) -> dict[str, Range]:
    """`parameters` and the cosmological ones, each with the domain that all `emulators` cover.

    Bounds outside a domain are refused, since the emulator would cut them. That cannot matter to a
    cosmology that is `held` by other data.
    """
    ranges = dict(parameters)
    for emulator in emulators:
        domains = {"log10_Mmin": emulator.ranges["log10_Mmin"], "zeta": (0.0, emulator.max_zeta)}
        for name, (own, factor) in _NAMES.items():
            low, high = (round(factor * edge, 12) for edge in emulator.ranges[own])
            ranges.setdefault(name, Range((low + high) / 2, low, high, (high - low) / 4))
            domains |= {} if held else {name: (low, high)}
        for name, (low, high) in domains.items():
            before = ranges[name].domain
            ranges[name] = replace(ranges[name], domain=(max(low, before[0]), min(high, before[1])))
    return ranges


def require_simulated(cosmology: Cosmology, varied: Collection[str]) -> None:
    """Refuse physics that would change the matter spectrum at z = 7 without the emulator's knowing."""
    known = {*COSMOLOGICAL, *_NAMES, "Omega_Lambda", "YHe", "z_reio", "tau_reio"}
    wrong = [name for name in varied if name not in known or name in NEUTRINO_SUMS]
    wrong += [name for name in _UNSIMULATED if np.any(np.asarray(cosmology.get(name, 0), dtype=float))]
    if np.max(massive_neutrinos(cosmology)) * NEUTRINO_EV > MAX_NEUTRINO_EV:
        wrong.append("N_ncdm")
    if wrong:
        raise InputError(
            f"The emulator at z = 7 cannot follow {wrong[0]!r}. It simulates a flat universe with a constant w0, "
            f"a power-law spectrum and neutrino masses fixed at no more than {MAX_NEUTRINO_EV:g} eV in all.",
            name=wrong[0],
        )
