"""A run as Cobaya's input."""

import math
import re
from typing import Any

from eor_gp.inference.run import Run

_MODULE = "eor_gp.adapters.cobaya"
_REACH = 100  # steps from the start to the edge of a prior that the run leaves open


def cobaya_name(name: str) -> str:
    """Cobaya's names must be identifiers."""
    return re.sub(r"\W+", "_", "theta_s_100" if name == "100*theta_s" else name).strip("_")


def cobaya_input(run: Run) -> dict[str, Any]:
    """Its `ref` distributions are centred on the run's starting values, so mocks are the same."""
    params: dict[str, Any] = {}
    for name, p in run.parameters.items():
        lower = p.lower if math.isfinite(p.lower) else p.default - _REACH * p.step
        upper = p.upper if math.isfinite(p.upper) else p.default + _REACH * p.step
        reference = {"dist": "norm", "loc": p.default, "scale": p.step}
        sampled = {"prior": {"min": lower, "max": upper}, "ref": reference, "proposal": p.step}
        params[cobaya_name(name)] = {"derived": True} if p.is_derived else sampled if p.step else p.default
    renames = {cobaya_name(name): name for name in run.parameters if cobaya_name(name) != name}
    return {
        "theory": {
            f"{_MODULE}.eor_class": {"extra_args": dict(run.settings)}
            | ({"renames": renames} if renames else {})
        },
        "likelihood": {
            name: {"class": f"{_MODULE}.{name}", **options} for name, options in run.likelihoods.items()
        },
        "params": params,
        "sampler": {"mcmc": {"Rminus1_stop": 0.02}},
    }
