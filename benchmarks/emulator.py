"""The emulator's time for a point, with a different cosmology at each.

Run as `OMP_NUM_THREADS=1 python benchmarks/emulator.py`. Its accuracy is in data/emulator/scores.json.
"""

import timeit
from functools import partial
from typing import Any

import numpy as np

from eor_gp import load_emulator
from eor_gp.reionization.emulator.ranges import PARAMETERS


def observables(**parameters: Any) -> list[np.ndarray]:
    """The paper's three observables, and their errors."""
    result, names = load_emulator().evaluate(**parameters), ("delta2_21", "delta2_cross", "bias2")
    return [getattr(result, name) for name in names] + [result.error(name) for name in names]


def main() -> None:
    emulator, random = load_emulator(), np.random.default_rng(1)
    print("  batch  spectra  with observables and errors (microseconds a point)")
    for batch in (1, 64, 1000, 100_000):
        points = {name: random.uniform(*emulator.ranges[name], batch) for name in PARAMETERS}
        points["zeta"], calls = random.uniform(1, 40, batch), max(1, 2000 // (batch + 10))
        plain, full = (
            min(timeit.repeat(partial(call, **points), number=calls, repeat=5)) / calls / batch * 1e6
            for call in (emulator.evaluate, observables)
        )
        print(f"{batch:7d}  {plain:7.1f}  {full:7.1f}")


if __name__ == "__main__":
    main()
