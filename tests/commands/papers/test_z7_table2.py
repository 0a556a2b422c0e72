import pytest


@pytest.mark.slow
def test_each_column_holds_its_inputs_and_the_papers_neutral_fraction(reproduced, drawn):
    summary, lines = reproduced("z7-table2", free=("h", "sigma8", "Omega_m", "zeta"))
    assert summary["converged"]
    for column in summary["columns"].values():
        for name in ("h", "Q_HI"):
            assert column[name]["lo95"] < column[name]["input"] < column[name]["hi95"]
    widths = {name: column["Q_HI"]["sd"] for name, column in summary["columns"].items()}
    assert widths["fiducial"] < widths["errors10"]
    assert widths["fiducial"] < widths["auto"]

    neutral = {
        kind: [float(line[-1].split()[0]) for line in lines if line[1] == kind] for kind in ("here", "paper")
    }
    assert neutral["here"][:-1] == pytest.approx(neutral["paper"], abs=0.04)

    # Q_HI differs between the runs of Fig. 8, and so has no marker there. Those of Fig. 9 share it.
    assert len(drawn["fig8_states"].axes[-1].lines) == 3
    marker = drawn["fig9_errors"].axes[-1].lines[-1]
    assert marker.get_xdata()[0] == summary["columns"]["fiducial"]["Q_HI"]["input"]
