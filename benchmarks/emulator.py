"""The emulator's time for a point, with a different cosmology at each.

Run as `OMP_NUM_THREADS=1 python benchmarks/emulator.py`. Its accuracy is in data/emulator/scores.json.
"""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eor_gp import load_emulator
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator.spectra import OBSERVABLES

EMULATOR = load_emulator()


def observables(**parameters: np.ndarray) -> list[np.ndarray]:
    """The paper's three observables, and their errors."""
    result = EMULATOR.evaluate(**parameters)
    return [getattr(result, name) for name in OBSERVABLES] + [result.error(name) for name in OBSERVABLES]


def microseconds_a_point(predict: Callable[..., Any], points: dict[str, np.ndarray]) -> float:
    """The best of five timings of `predict(**points)`."""
    batch = len(points["zeta"])
    calls = max(1, 2000 // (batch + 10))
    seconds = min(timeit.repeat(partial(predict, **points), number=calls, repeat=5))
    return 1e6 * seconds / calls / batch


def main() -> None:
    random = np.random.default_rng(1)
    print("  batch  spectra  with observables and errors (microseconds a point)")
    for batch in (1, 64, 1000, 100_000):
        points = {name: random.uniform(*EMULATOR.ranges[name], batch) for name in PARAMETERS}
        points["zeta"] = random.uniform(1, 40, batch)
        spectra_alone = microseconds_a_point(EMULATOR.evaluate, points)
        with_observables = microseconds_a_point(observables, points)
        print(f"{batch:7d}  {spectra_alone:7.1f}  {with_observables:7.1f}")


if __name__ == "__main__":
    main()
