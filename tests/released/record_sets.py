"""Record the ln L that each shipped set of measurements gives at two points, in sets.json."""

import json
import tempfile
from pathlib import Path

import eor_gp
from eor_gp.likelihoods.measurements import qhii_names, tau_keys
from eor_gp.likelihoods.measurements_uv import UV_SETS

PARAM = """data.experiments = [{likelihood!r}]
data.cosmo_arguments['reio_model'] = 'gp'
data.parameters['log10_rho_pivot'] = [26.1, 24, 28, 0.1, 1, 'cosmo']
"""
POINTS = [[25.9], [26.3]]
CASES = [
    *((likelihood, {}) for likelihood in ("eor_uv", "eor_qhii", "eor_tau", "eor_emissivity")),
    *(("eor_uv", {"dataset": name}) for name in UV_SETS),
    *(("eor_qhii", {"dataset": name}) for name in qhii_names()),
    *(("eor_tau", {"dataset": name}) for name in tau_keys()),
    ("eor_uv", {"dataset": "uv_modern", "m_trunc": -13.3}),
    ("eor_uv", {"dataset": "uv17_b", "m_trunc": -15.0}),
    ("eor_uv", {"dataset": "uvlf_schechter", "m_trunc": -14.0}),
    ("eor_uv", {"dataset": "uv_jwst:McLeod2024"}),
    ("eor_qhii", {"dataset": "qhii_modern+Davies2026-Mason2018"}),
    ("eor_qhii", {"dataset": "qhii_modern", "drop": [0, 3]}),
]


def record(likelihood, options, file):
    lines = [f"{likelihood}.{option} = {value!r}\n" for option, value in options.items()]
    file.write_text(PARAM.format(likelihood=likelihood) + "".join(lines))
    loglikes = eor_gp.Posterior(eor_gp.read_param(file)).evaluate(POINTS)[likelihood]
    return [likelihood, options, loglikes.tolist()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = [json.dumps(record(*case, Path(folder, "x.param"))) for case in CASES]
    head = json.dumps({"param": PARAM, "points": POINTS}).removesuffix("}")
    Path(__file__).with_name("sets.json").write_text(f'{head}, "cases": [\n' + ",\n".join(cases) + "\n]}\n")
