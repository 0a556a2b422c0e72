"""Runs of CLASS, spread over an parallel, and kept in the cache for the next run that wants them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cache import cached
from eor_gp.base.errors import InputError
from eor_gp.base.identity import by_content
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.base.progress import progress
from eor_gp.reionization.history import History
from eor_gp.theory.exact import (
    OF_MATTER_POWER,
    ExactClass,
    Record,
    as_spectra,
    class_derived,
    muK_unit,
    record,
    stacked,
)
from eor_gp.theory.spectra import Cosmology, Needs, Spectra

LOW_L = 100  # above it, reionization only damps the spectra
LOW_L_NAMES = ("tt", "te", "ee", "bb")
_OF_OTHER_OUTPUTS = ("lensing", "non linear", "non_linear", "P_k_max_h/Mpc", "P_k_max_1/Mpc", "z_max_pk")

Task = Callable[[Mapping[str, Any] | None, Needs], Record]


def full_run(arguments: Mapping[str, Any] | None, needs: Needs) -> Record:
    exact = ExactClass(needs)
    exact.has_run = True
    if arguments and not needs.spectra:
        return {**record(None, needs), "background": exact.background_row(arguments)}
    return record(exact.solved(arguments) if arguments else None, needs)


def low_l_run(arguments: Mapping[str, Any] | None, needs: Needs) -> Record:
    """All that the history changes: unlensed C_l exp(2 tau) up to LOW_L, and the derived parameters."""
    given = {name: value for name, value in (arguments or {}).items() if name not in _OF_OTHER_OUTPUTS}
    given |= {"output": "tCl pCl" if needs.l_max else "", "l_max_scalars": LOW_L}
    given |= {"k_max_tau0_above_l_max": 200}
    given |= {"l_max_tensors": LOW_L} if "t" in str(given.get("modes")) else {}
    exact = ExactClass(Needs())
    exact.has_run = True
    while True:
        try:
            engine = exact.solved(given)
            break
        except InputError as error:  # a setting of one of the outputs that this run leaves out
            if given.pop(error.name or "", None) is None:
                raise
    names = sorted(needs.derived)
    found = {"derived": np.full(len(names), np.nan), "cl": np.full((len(LOW_L_NAMES), LOW_L + 1), np.nan)}
    if engine is not None:
        found["derived"][:] = [
            0.0 if name in OF_MATTER_POWER else class_derived(engine, name) for name in names
        ]
        cl = engine.raw_cl(LOW_L) if needs.l_max else {}
        scale = muK_unit("tt", engine.T_cmb()) * np.exp(2 * engine.tau_reio())
        found["cl"][:] = [scale * cl.get(name, np.zeros(LOW_L + 1)) for name in LOW_L_NAMES]
    return found


def _stored(task: Task, arguments: Mapping[str, Any] | None, needs: Needs) -> Record:
    import classy_reio

    wanted = [needs.l_max, needs.cl_names, needs.k_max, needs.z_max, sorted(needs.derived)]
    key = [str(classy_reio.__version__), task.__name__, wanted, sorted(by_content(arguments or {}).items())]
    return cached("class", key, partial(task, arguments, needs))


class ParallelClass(ExactClass):
    """Exact CLASS on an `parallel`. With `cached`, it repeats no run that is in the cache."""

    def __init__(self, needs: Needs, parallel: Parallel = SERIAL, *, cached: bool = True) -> None:
        super().__init__(needs)
        self.cached, self.has_run = cached, True
        self._map: Any = parallel.executor.map if parallel.executor else map

    def records(
        self, task: Task, inputs: Sequence[Mapping[str, Any] | None], label: str = ""
    ) -> list[Record]:
        results = self._map(partial(_stored, task) if self.cached else task, inputs, repeat(self.needs))
        if not label or len(inputs) < 3:
            return [*results]
        found = []
        with progress(label, len(inputs)) as report:
            for result in results:
                found.append(result)
                report(len(found))
        return found

    def _background_rows(self, samples: list[dict[str, Any]]) -> Iterable[Array]:
        return self._map(self.background_row, samples)

    def spectra(self, cosmology: Cosmology, history: History | None) -> Spectra:
        return as_spectra(stacked(self.records(full_run, [*self.inputs(cosmology, history)])), self.needs)
