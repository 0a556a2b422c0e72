"""Exact CLASS as the solver of a batch."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cache import cached
from eor_gp.base.cosmology import Background
from eor_gp.base.identity import by_content
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.base.parts import Cosmology

from .class_run import THERMODYNAMICS, ClassRun, each_sample, varied_names
from .records import Record, as_background, as_spectra, background_row, record, stacked
from .request import ClassRequest
from .spectra import Spectra

if TYPE_CHECKING:
    from .prediction import Prediction

# CLASS's arguments for one sample, or None for a sample that is already known to be impossible.
Arguments = Mapping[str, Any] | None
# One kind of run: from its arguments, the request, and the names of the arguments that vary, to a record.
Task = Callable[[Arguments, ClassRequest, Collection[str]], Record]


class Solver(Protocol):
    """What a `Theory` asks for CLASS's results: CLASS itself, or a stand-in.

    Attributes:
        is_exact: Whether its results are CLASS's own.
    """

    is_exact: ClassVar[bool]

    def background(self, cosmology: Cosmology, request: ClassRequest) -> Background:
        """The expansion history of each sample."""

    def spectra(self, prediction: "Prediction") -> Spectra:
        """What the prediction's theory requests, for its cosmologies and histories."""


@dataclass(frozen=True)
class ExactClass:
    """One run of CLASS for each sample.

    Attributes:
        parallel: Where the runs of a batch are made.
        cached: Whether each run is kept in the cache, and taken from there if it was made before.
    """

    is_exact: ClassVar[bool] = True

    parallel: Parallel = SERIAL
    cached: bool = False

    def background(self, cosmology: Cosmology, request: ClassRequest) -> Background:
        """The expansion history of each sample."""
        jobs = [(arguments, request, varied_names(cosmology)) for arguments in each_sample(cosmology)]
        return as_background(np.array(self.parallel.map(_background_row, jobs)))

    def spectra(self, prediction: "Prediction") -> Spectra:
        """What the prediction's theory requests, for its cosmologies and histories."""
        request = prediction.theory.request
        if len(prediction) == 1 and not self.cached:  # `prediction.classy()` then shares this run
            records = [record(prediction.classy(), request)]
        else:
            records = self.records(full_run, prediction.class_inputs, request, prediction.varied_inputs)
        return as_spectra(stacked(records), request)

    def records(
        self,
        task: Task,
        inputs: Sequence[Arguments],
        request: ClassRequest,
        varied: Collection[str],
        label: str = "",
    ) -> list[Record]:
        """Run `task` on each of `inputs`.

        Args:
            task: The kind of run.
            inputs: CLASS's arguments for each run.
            request: What to read from each.
            varied: The arguments that change from run to run.
            label: The title of a progress bar, if there is to be one.
        """
        work = partial(_from_cache, task) if self.cached else task
        return self.parallel.map(work, [(arguments, request, varied) for arguments in inputs], label=label)


EXACT = ExactClass()


def background_run(arguments: Mapping[str, Any], request: ClassRequest, varied: Collection[str]) -> ClassRun:
    """The run that gives a background. It leaves out sigma8, for which CLASS would first compute P(k)."""
    kept = {name: value for name, value in arguments.items() if name not in ("sigma8", "S8")}
    return ClassRun(request.added_to(kept), varied)


def full_run(arguments: Arguments, request: ClassRequest, varied: Collection[str]) -> Record:
    """The `Task` that computes all that is requested."""
    if arguments is None:
        return record(None, request)
    if not request.beyond_background:
        return record(None, request) | {"background": _background_row(arguments, request, varied)}
    return record(ClassRun(request.added_to(arguments), varied).engine(), request)


def _background_row(arguments: Mapping[str, Any], request: ClassRequest, varied: Collection[str]) -> Array:
    return background_row(background_run(arguments, request, varied).engine(THERMODYNAMICS))


def _from_cache(task: Task, arguments: Arguments, request: ClassRequest, varied: Collection[str]) -> Record:
    import classy_reio

    inputs = sorted(by_content(arguments or {}).items())
    key = [str(classy_reio.__version__), task.__name__, asdict(request), inputs]
    return cached("class", key, partial(task, arguments, request, varied))
