"""Ways to drive MontePython and Cobaya from a test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

MONTEPYTHON = Path(os.environ.get("MONTEPYTHON_DIR", "unset"))
needs_montepython = pytest.mark.skipif(
    not MONTEPYTHON.is_dir(), reason="MONTEPYTHON_DIR does not name MontePython"
)

_EVALUATE = """
import json, sys
root, request, *arguments = sys.argv[1:]
sys.path.insert(0, root + "/montepython")
sys.argv[1:] = arguments
from initialise import initialise
import sampler
cosmo, data, _, _ = initialise()
results = []
for point in json.loads(open(request).read()):
    for name, value in point.items():
        data.mcmc_parameters[name]["current"] = value / data.mcmc_parameters[name]["scale"]
    data.update_cosmo_arguments()
    total = sampler.compute_lkl(cosmo, data)
    entries = {name: data.mcmc_parameters[name] for name in data.get_mcmc_parameters(["derived"])}
    derived = {name: entry["current"] * entry["scale"] for name, entry in entries.items() if "current" in entry}
    each = {name: float(getattr(likelihood, "backup_value", "nan")) for name, likelihood in data.lkl.items()}
    results.append({"total": float(total), **each, **derived})
open(request, "w").write(json.dumps(results))
"""


def _python(*arguments, cwd, launcher=()):
    command = [*launcher, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=3000)


def montepython(setup, *arguments, launcher=()):
    """`MontePython.py ARGUMENTS`, in the folder that montepython-setup wrote."""
    return _python(MONTEPYTHON / "montepython/MontePython.py", *arguments, cwd=setup, launcher=launcher)


def montepython_loglikes(setup, param, output, points):
    """What MontePython's own compute_lkl gives at each {name: physical value}."""
    request = Path(f"{output}.json")
    request.write_text(json.dumps(points))
    done = _python(
        "-c", _EVALUATE, MONTEPYTHON, request, "run", "-p", param, "-o", output, "--silent", cwd=setup
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(request.read_text())


def cobaya_loglikes(run, points):
    from cobaya.model import get_model

    from eor_gp.adapters.cobaya_input import cobaya_input, cobaya_name

    info = {key: value for key, value in cobaya_input(run).items() if key != "sampler"}
    model = get_model(info, stop_at_error=True)
    renamed = ({cobaya_name(name): x for name, x in point.items()} for point in points)
    return [
        loglikes | derived for loglikes, derived in (model.loglikes(point, as_dict=True) for point in renamed)
    ]


def random_points(posterior, count, seed=0):
    """Possible points around the start, as an array and as dictionaries."""
    points = posterior.box.draw(4 * count, np.random.default_rng(seed))
    if "uv_b" in posterior.names:
        points = points[points[:, posterior.names.index("uv_b")] > points[:, posterior.names.index("uv_a")]]
    return points[:count], [
        dict(zip(posterior.names, point, strict=True)) for point in points[:count].tolist()
    ]
