"""`eor-gp fisher`: a Fisher forecast for a .param file."""

from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import (
    Workers,
    open_parallel,
)
from eor_gp.base.storage import write_json, write_named_rows
from eor_gp.inference.fisher import fisher_forecast
from eor_gp.inference.param_file.reader import Param, as_run


def fisher(
    param: Param, output: Path | str | None = None, *, workers: Workers = None, mpi: bool = False
) -> dict[str, Any]:
    """The errors that noiseless mocks at the run's central values would give.

    With `output`, write them there, with a covariance matrix for MontePython and the SKA's figure.
    """
    run = as_run(param)
    with open_parallel(workers, mpi=mpi) as parallel:
        forecast = fisher_forecast(run, parallel)
    posterior, sd = forecast.posterior, forecast.sd
    result = {
        "parameters": {name: {"value": value, "sd": sd[name]} for name, value in forecast.centre.items()},
        "main_parameters": [name for name in sd if name not in posterior.whitened],
        "covariance": forecast.covariance,
        "likelihoods": posterior.run.likelihoods,
        "mocks": posterior.mocks,
    }
    if output is not None:
        from eor_gp.figures.ska import draw_ska_power  # matplotlib is slow to import

        folder, size = Path(output), len(posterior.names)
        with output_folder(folder, run.identity() | {"command": "fisher"}):
            write_named_rows(folder / "fisher.covmat", posterior.names, forecast.covariance[:size, :size])
            draw_ska_power(posterior, folder / "ska_power")
            write_json(folder / "fisher.json", formats.FISHER, result)
    return result
