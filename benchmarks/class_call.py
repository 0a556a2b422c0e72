"""One exact call of CLASS against stock classy's: lensed spectra to l = 2500, and P(k).

Run as `OMP_NUM_THREADS=1 python benchmarks/class_call.py`. It needs the `test` extra.
"""

import time
from typing import Any

import classy
import classy_reio
import numpy as np

import eor_gp

REQUEST = {"output": "tCl,pCl,lCl,mPk", "lensing": "yes", "l_max_scalars": 2500}
# CLASS's defaults, which a model of eor-gp's would not take.
COSMOLOGY = {"h": 0.6781, "omega_b": 0.0223828, "omega_cdm": 0.1201075, "A_s": 2.100549e-9, "n_s": 0.9660499}
Z_REIO = 7.6711
REFERENCE = "stock, tanh"
REPEATS = 3


def tanh_table(rows: int) -> dict[str, Any]:
    """CLASS's default step as a table."""
    z = np.linspace(0, 30, rows)
    Q = (1 + np.tanh(((1 + Z_REIO) ** 1.5 - (1 + z) ** 1.5) / (0.75 * (1 + Z_REIO) ** 0.5))) / 2
    return {"reio_parametrization": "reio_table", "reio_table_z": z, "reio_table_Q": Q}


def call(module: Any, parameters: dict[str, Any]) -> tuple[float, np.ndarray]:
    """CPU seconds, and EE at l < 30."""
    start = time.process_time()
    cosmo = module.Class()
    cosmo.set(REQUEST | parameters)
    cosmo.compute()
    return time.process_time() - start, cosmo.lensed_cl()["ee"][2:30]


def main() -> None:
    cases = {
        REFERENCE: (classy, {}),
        "patched, tanh": (classy_reio, {}),
        "patched, 601 rows": (classy_reio, tanh_table(601)),
        "patched, 20,000 rows": (classy_reio, tanh_table(20_000)),
        "eor_gp.Class, plain": (eor_gp, {}),
        "eor_gp.Class, a model": (eor_gp, COSMOLOGY | {"reio_model": "tanh", "z_reio": Z_REIO}),
    }
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    spectra = {}
    for _ in range(REPEATS):
        for name, case in cases.items():
            taken, spectra[name] = call(*case)
            seconds[name].append(taken)

    print(f"{'':22}{'CPU s':>7}{'speed-up':>10}  EE at l < 30 against stock")
    for name in cases:
        best = min(seconds[name])
        change = np.abs(spectra[name] / spectra[REFERENCE] - 1).max()
        print(f"{name:22}{best:7.2f}{min(seconds[REFERENCE]) / best:10.2f}  {change:.3%}")


if __name__ == "__main__":
    main()
