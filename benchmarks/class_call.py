"""One exact call of patched CLASS against stock classy: lensed spectra to l = 2500, and P(k).

Run as `OMP_NUM_THREADS=1 python benchmarks/class_call.py`. It needs the `test` extra.
"""

import time
from typing import Any

import classy
import classy_reio
import numpy as np

REQUEST = {"output": "tCl,pCl,lCl,mPk", "lensing": "yes", "l_max_scalars": 2500}
REPEATS = 3


def tanh_table(rows: int) -> dict[str, Any]:
    z, z_reio = np.linspace(0, 30, rows), 7.6711
    Q = (1 + np.tanh(((1 + z_reio) ** 1.5 - (1 + z) ** 1.5) / (0.75 * (1 + z_reio) ** 0.5))) / 2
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
        "stock, tanh": (classy, {}),
        "patched, tanh": (classy_reio, {}),
        "patched, 601 rows": (classy_reio, tanh_table(601)),
        "patched, 20,000 rows": (classy_reio, tanh_table(20_000)),
    }
    rounds = [{name: call(*case) for name, case in cases.items()} for _ in range(REPEATS)]
    best = {name: min(results[name][0] for results in rounds) for name in cases}
    print(f"{'':22}{'CPU s':>7}{'speed-up':>10}  EE at l < 30 against stock")
    for name, seconds in best.items():
        change = np.abs(rounds[0][name][1] / rounds[0]["stock, tanh"][1] - 1).max()
        print(f"{name:22}{seconds:7.2f}{best['stock, tanh'] / seconds:10.2f}  {change:.3%}")


if __name__ == "__main__":
    main()
