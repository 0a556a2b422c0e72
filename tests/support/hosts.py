"""Ways to drive MontePython and Cobaya from a test."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eor_gp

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
    for entry in data.mcmc_parameters.values():
        entry["current"] = entry["initial"][0]
    for name, value in point.items():
        data.mcmc_parameters[name]["current"] = value / data.mcmc_parameters[name]["scale"]
    data.update_cosmo_arguments()
    total = sampler.compute_lkl(cosmo, data)
    entries = {name: entry for name, entry in data.mcmc_parameters.items() if "derived" in entry["role"]}
    derived = {name: entry["current"] * entry["scale"] for name, entry in entries.items() if "current" in entry}
    each = {name: float(getattr(likelihood, "backup_value", "nan")) for name, likelihood in data.lkl.items()}
    if type(cosmo).__module__.startswith("classy."):
        each["stock rescaling"] = cosmo.th.angular_rescaling
    results.append({"total": float(total), **each, **derived})
open(request, "w").write(json.dumps(results))
"""


def python(*arguments, cwd, launcher=()):
    command = [*launcher, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=3000)


def montepython(setup, *arguments, launcher=()):
    """`MontePython.py ARGUMENTS`, in the folder that montepython-setup wrote."""
    return python(MONTEPYTHON / "montepython/MontePython.py", *arguments, cwd=setup, launcher=launcher)


def montepython_loglikes(setup, param, output, points):
    """What MontePython's own compute_lkl gives at each {name: physical value}. The rest are at their starts."""
    request = Path(f"{output}.json")
    request.write_text(json.dumps(points))
    done = python(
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


# A user's own model, observable and likelihood, each in the module that is named after it.
USER_MODULES = {
    "eor_ramp": """
from dataclasses import dataclass
import numpy as np
from eor_gp import Derived, History, JointPrior, Model, Parameter

@dataclass(frozen=True)
class Ramp(Model):
    name = "eor_ramp"
    stretch: float = 1.0
    parameters = {
        "z_mid": Parameter(8.0, lower=5.0, upper=12.0, step=0.5, domain=(4.0, 15.0), label="z_m"),
        "w": Parameter(1.0, lower=0.1, upper=3.0, step=0.2),
    }
    joint_priors = (JointPrior(("z_mid", "w"), lambda p: -0.1 * p.values["z_mid"] * p.values["w"]),)
    derived = {"z_start": Derived(lambda p: p.values["z_mid"] + p.values["w"], label="z_s")}

    def history(self, batch):
        z_mid = np.where(batch.values["z_mid"] < 15, batch.values["z_mid"], np.nan)
        return History.tanh(z_mid, self.stretch * batch.values["w"], batch.background)
""",
    "eor_patches": """
from dataclasses import dataclass
import numpy as np
from eor_gp import Derived, Likelihood, Needs, Nuisance, Observable, Parameter

@dataclass(frozen=True)
class Power(Observable):
    needs = Needs(history=True, volume=False)
    parameters = {"boost": Parameter(1.0, lower=0.5, upper=2.0, step=0.1)}

    @property
    def derived(self):
        return {"power": Derived(lambda prediction: prediction.of(self))}

    def compute(self, prediction):
        return prediction.values["boost"] * prediction.history.delta_z

@dataclass(kw_only=True, eq=False)
class Patches(Likelihood):
    name = "eor_patches"
    needs = Needs(observables=(Power(),))
    nuisance = {"gain": Nuisance(1.0, sd=0.1)}
    ln_normalisation = 3.0

    @property
    def derived(self):
        return {"pull": Derived(self.pull, label="P")}

    def pull(self, prediction, nuisance):
        return (nuisance["gain"] * prediction.of(Power()) - 1.0) / 0.5

    def loglike(self, prediction, nuisance):
        return self.loglike_from(self.pull(prediction, nuisance) ** 2)
""",
}
USER_RUN = """
data.experiments = ['eor_prior', 'eor_patches', 'eor_tau']
data.cosmo_arguments['reio_model'] = 'eor_ramp'
data.cosmo_arguments['reio_stretch'] = 0.5
data.parameters['z_mid'] = [8, 5, 12, 0.5, 1, 'cosmo']
data.parameters['w'] = [1, 0.1, 3, 0.2, 1, 'cosmo']
data.parameters['boost'] = [1, 0.5, 2, 0.1, 1, 'cosmo']
data.parameters['gain'] = [10, 5, 15, 1, 0.1, 'nuisance']
data.parameters['z_start'] = [0, None, None, 0, 1, 'derived']
data.parameters['power'] = [0, None, None, 0, 1, 'derived']
data.parameters['pull'] = [0, None, None, 0, 0.1, 'derived_lkl']
"""


def install_user_modules(folder, monkeypatch):
    for name, text in USER_MODULES.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def stock_setup(folder):
    """A folder like montepython-setup's, in which MontePython has stock classy and nothing of eor-gp's."""
    eor_gp.montepython_setup(MONTEPYTHON, folder)
    (folder / "overlay/classy.py").unlink()
    (folder / "overlay/likelihoods/__init__.py").write_text("")
    return folder
