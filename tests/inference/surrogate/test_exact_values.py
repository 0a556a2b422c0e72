import numpy as np
import pytest

from eor_gp import Parameter, Posterior, Run
from eor_gp.inference.surrogate import exact_values
from eor_gp.inference.surrogate.exact_values import ExactValues

RUN = Run(
    {"z_reio": Parameter(7.0, step=0.5), "tau_reio": Parameter(role="derived")},
    likelihoods={"eor_tau": {"dataset": "0.06+-0.01"}},
)
POINTS = np.array([[7.0], [8.0], [7.0], [9.0]])


def test_a_killed_call_resumes_and_no_point_is_computed_twice(tmp_path, monkeypatch):
    computed = []
    evaluate = exact_values._evaluate

    def killed_at_the_third(posterior, point, names):
        computed.append(point[0])
        if len(computed) == 3:
            raise KeyboardInterrupt
        return evaluate(posterior, point, names)

    monkeypatch.setattr(exact_values, "_evaluate", killed_at_the_third)
    values = ExactValues(Posterior(RUN), folder=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        values(POINTS)
    found = values(POINTS)
    values(POINTS[::-1])
    assert computed == [7, 8, 9, 9]
    assert found["eor_tau"] == pytest.approx(-0.5 * ((found["tau_reio"] - 0.06) / 0.01) ** 2)
    assert np.load(tmp_path / "exact.npz")["points"].tolist() == [[7], [8], [9]]
