"""The linear spectra from which a simulation can start."""

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.theory.class_run import ClassRun

SPECTRUM_NAMES = ("eisenstein-hu", "class")


def checked_spectrum_name(name: str) -> str:
    """One of `SPECTRUM_NAMES`, from a caller's `name` in any case. Raises InputError if it is none of them."""
    lower = str(name).lower()
    if lower not in SPECTRUM_NAMES:
        raise InputError(f"There is no linear spectrum {name!r}. {suggest(lower, SPECTRUM_NAMES)}")
    return lower


def linear_spectrum(cosmology: LinearCosmology, name: str) -> LinearSpectrum:
    """Eisenstein & Hu's spectrum without wiggles, or CLASS's without massive neutrinos, scaled to sigma8.

    Raises:
        InputError: If `name` is not in `SPECTRUM_NAMES`, or CLASS fails for this cosmology.
    """
    if checked_spectrum_name(name) == "class":
        return LinearSpectrum(cosmology, _class_table(cosmology))
    return LinearSpectrum(cosmology)


def _class_table(cosmology: LinearCosmology) -> tuple[Array, Array]:
    """k in h/Mpc, and CLASS's linear P(k) at z = 0 in an arbitrary unit."""
    k = np.geomspace(1e-3, 30, 600)
    arguments = {
        "Omega_b": cosmology.Omega_b,
        "Omega_cdm": cosmology.Omega_m - cosmology.Omega_b,
        "h": cosmology.h,
        "n_s": cosmology.n_s,
        "output": "mPk",
        "P_k_max_h/Mpc": 1.1 * k[-1],
        "reio_parametrization": "reio_none",
    }
    if cosmology.w0 != -1:
        arguments |= {"Omega_Lambda": 0, "w0_fld": cosmology.w0}
    run = ClassRun(arguments)
    engine = run.engine()
    if engine is None:
        raise InputError(f"CLASS fails for this cosmology: {run.failure.strip()}")
    return k, np.ravel(engine.get_pk_all(k * cosmology.h, 0.0, pk_output="linear"))
