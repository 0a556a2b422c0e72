"""`eor-gp mock`: write the mocks that a run would fit."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.storage import write_json, write_text
from eor_gp.inference.param_file.reader import Param, as_run, format_param
from eor_gp.inference.posterior import Posterior
from eor_gp.likelihoods.base import Mockable


def mock(param: Param, output: Path | str, *, noise: bool = False, seed: int = 0) -> dict[str, Path]:
    """Write each mock in `output`, with mock.param, which fits them. Returns each likelihood's file."""
    folder, run = Path(output), as_run(param)
    posterior = Posterior(run)
    if not posterior.mocks:
        raise InputError(
            f"{run.source or 'This run'} has nothing to mock. List a forecast such as eor_saras without a "
            "data_file, or ask for a mock of measurements, as in: eor_qhii.mock = True"
        )
    options, files = dict(run.likelihoods), {}
    with output_folder(folder, run.identity() | {"noise": noise, "seed": seed}):
        for name, likelihood in posterior.likelihoods.items():
            if name in posterior.mocks and isinstance(likelihood, Mockable):
                if noise:
                    rng = np.random.default_rng([seed, *name.encode()])
                    likelihood = cast(Mockable, posterior.with_mock(name, rng).likelihoods[name])
                written = likelihood.write(folder)
                options[name] = {
                    key: value
                    for key, value in options[name].items()
                    if key not in likelihood.idle_once_written
                } | written
                files[name] = folder / next(iter(written.values()))
        heading = "Fits the mocks beside it. mocks.json has the values at which they were made."
        write_text(folder / "mock.param", format_param(replace(run, likelihoods=options), heading))
        write_json(
            folder / "mocks.json", formats.MOCKS, {"mocks": posterior.mocks, "noise": noise, "seed": seed}
        )
    return files
