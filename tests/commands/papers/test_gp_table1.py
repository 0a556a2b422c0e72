import json
from itertools import pairwise

import numpy as np
import pytest


def central(cell):
    return float(cell.split()[0])


@pytest.mark.slow
def test_each_row_fits_the_data_of_its_title_and_finds_the_papers_history(tmp_path, reproduced, drawn):
    summary, lines = reproduced("gp-table1", free=("log10_fesc_xi", "C_HII"))
    assert summary["converged"]

    ours = {line[0]: line[2:] for line in lines if line[1] == "here"}
    for (title, cells), row in zip(ours.items(), summary["rows"], strict=True):
        run = json.loads((tmp_path / row / "summary.json").read_text())
        assert run["data"]["eor_uv"]["name"] == f"uv17_{title[5].lower()}"
        assert ("eor_tau" in run["data"], "eor_saras" in run["data"]) == ("Planck" in title, "SARAS" in title)
        assert (cells[1] == "5") == title.endswith("C_HII=5")
        assert central(cells[2]) == pytest.approx(run["parameters"]["tau_reio"]["median"], abs=1e-4)

    # The paper's efficiency contradicts its own equation. Its tau and z_reio are to be met.
    pairs = [(above, line) for above, line in pairwise(lines) if line[1] == "paper"]
    differences = np.array([[central(here[i]) - central(paper[i]) for i in (4, 5)] for here, paper in pairs])
    assert len(pairs) == 12
    assert np.all(np.abs(differences) < [0.0035, 0.45])
    without, with_saras = (summary["rows"][row]["tau_reio"]["sd"] for row in ("b_planck_c5", "b_saras_c5"))
    assert with_saras < without / 4

    tau_panel = drawn["fig4b"].axes[-1]
    peaks = sorted(line.get_xdata()[np.argmax(line.get_ydata())] for line in tau_panel.lines[:2])
    medians = [summary["rows"][row]["tau_reio"]["median"] for row in ("a_saras_c5", "b_saras_c5")]
    assert peaks == pytest.approx(medians, abs=1e-4)
    assert [text.get_text() for text in drawn["fig4b"].legends[0].texts] == [
        title for title in ours if title.endswith("SARAS, C_HII=5")
    ]
