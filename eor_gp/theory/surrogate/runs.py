"""The quick run of CLASS that gives the surrogate its dependence on the history."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.theory.class_run import ClassRun, class_derived
from eor_gp.theory.records import Record, muK_unit
from eor_gp.theory.request import OF_MATTER_POWER, ClassRequest

LOW_L = 100  # above it, reionization only damps the spectra
LOW_L_NAMES = ("tt", "te", "ee", "bb")
_OF_OTHER_OUTPUTS = ("lensing", "non linear", "non_linear", "P_k_max_h/Mpc", "P_k_max_1/Mpc", "z_max_pk")


def low_l_run(arguments: Mapping[str, Any] | None, request: ClassRequest, varied: Collection[str]) -> Record:
    """All that the history changes: unlensed C_l exp(2 tau) up to LOW_L, and the derived parameters."""
    given = {name: value for name, value in (arguments or {}).items() if name not in _OF_OTHER_OUTPUTS}
    given |= {"output": "tCl pCl" if request.l_max else "", "l_max_scalars": LOW_L}
    given |= {"k_max_tau0_above_l_max": 200}
    given |= {"l_max_tensors": LOW_L} if "t" in str(given.get("modes")) else {}
    while True:
        try:
            engine = ClassRun(ClassRequest().added_to(given), varied).engine()
            break
        except InputError as error:  # a setting of one of the outputs that this run leaves out
            if given.pop(error.name or "", None) is None:
                raise
    names = request.derived
    found = {"derived": np.full(len(names), np.nan), "cl": np.full((len(LOW_L_NAMES), LOW_L + 1), np.nan)}
    if engine is not None:
        found["derived"][:] = [
            0.0 if name in OF_MATTER_POWER else class_derived(engine, name) for name in names
        ]
        cl = engine.raw_cl(LOW_L) if request.l_max else {}
        scale = muK_unit("tt", engine.T_cmb()) * np.exp(2 * engine.tau_reio())
        found["cl"][:] = [scale * cl.get(name, np.zeros(LOW_L + 1)) for name in LOW_L_NAMES]
    return found
