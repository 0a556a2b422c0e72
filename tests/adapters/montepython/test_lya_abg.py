"""MontePython's Lya_abg, run to its end with the real lmfit and a stand-in for its largest grid."""

import pickle

import numpy as np
import pytest

import eor_gp
from eor_gp import Theory
from eor_gp.inference.param_file.reader import SHIPPED

from support.hosts import MONTEPYTHON, montepython, montepython_loglikes, needs_montepython, stock_setup

pytestmark = [needs_montepython, pytest.mark.slow]

SHIPPED_TEXT = (SHIPPED / "lya_abg.param").read_text()
CHEAPER = """
Lya_abg.kmax = 5.0
Lya_abg.k_size = 50
data.cosmo_arguments.update({'k_per_decade_for_pk': 5, 'k_per_decade_for_bao': 15})
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """The lines that give Lya_abg ratios of flux power which are linear in z_reio, sigma8 and the slope."""
    design = np.loadtxt(MONTEPYTHON / "data/Lya_grid/kriging_GRID_2R_astro_18p_HR_noPRACE.dat", skiprows=1)
    midpoint, sigma8, slope = (design[:, :3] - np.median(design[:, :3], axis=0)).T
    scale = np.linspace(0, 1, 26)[:, None]  # from the largest to the smallest
    ratios = 1 - 0.3 * midpoint * scale + 0.2 * sigma8 + 0.1 * slope * scale
    file = tmp_path_factory.mktemp("grid") / "astro.pkl"
    file.write_bytes(pickle.dumps(np.tile(ratios, (11, 1, 1))))
    return f"Lya_abg.astro_spectra_file = {str(file)!r}\n" + CHEAPER


def test_the_shipped_run_writes_a_chain_with_the_historys_midpoint(tmp_path, stand_in):
    eor_gp.montepython_setup(MONTEPYTHON, tmp_path)
    (tmp_path / "x.param").write_text(SHIPPED_TEXT + stand_in + "eor_planck_mock.l_max = 10\n")
    done = montepython(tmp_path, "run", "-p", "x.param", "-o", "out", "-N", 1, "-f", 0, "--silent")
    assert done.returncode == 0, done.stdout + done.stderr
    run = eor_gp.read_param("lya_abg")
    (chain,) = tmp_path.glob("out/*__1.txt")
    row = dict(
        zip(["weight", "-ln L", *run.varied, *run.derived], np.loadtxt(chain, ndmin=2)[0], strict=True)
    )
    history = Theory({"reio_model": "nodes"} | run.starts("cosmo")).predict().history
    assert row["z_reio"] == pytest.approx(history.z_reio.item(), abs=1e-3)
    assert 20 < 2 * row["-ln L"] < 100  # 49 points
    assert row["lya_neff"] == pytest.approx(-2.3, abs=0.02)


def test_for_a_tanh_chi2_is_that_with_stock_classy(tmp_path, stand_in):
    of_model = ("reio_model", "log10_", "C_HII", "uv_", "gp_", "'tau_reio'")
    lines = [line for line in SHIPPED_TEXT.splitlines() if not any(name in line for name in of_model)]
    depth = "data.parameters['tau_reio'] = [0.054, 0.02, 0.15, 0.01, 1, 'cosmo']\n"
    text = depth + "\n".join(lines).replace("'eor_planck_mock', ", "") + "\n" + stand_in

    def evaluated(setup, name, depths, extra=""):
        (setup / f"{name}.param").write_text(text + extra)
        found = montepython_loglikes(
            setup, f"{name}.param", setup / name, [{"tau_reio": tau} for tau in depths]
        )
        return np.array([[-2 * each["total"], each["z_reio"]] for each in found]).T

    stock, midpoints = evaluated(stock_setup(tmp_path / "stock"), "plain", [0.054, 0.08])
    assert 0.5 < abs(stock[1] - stock[0]) < 100
    ours = tmp_path / "ours"
    eor_gp.montepython_setup(MONTEPYTHON, ours)
    np.testing.assert_allclose(evaluated(ours, "plain", [0.054, 0.08])[0], stock, rtol=1e-9)

    # eor-gp's own tanh at the same midpoints. Its tau goes on to z = 30, and so is 6e-5 higher.
    central = eor_gp.read_param("lya_abg").starts("cosmo")
    cosmology = {name: central[name] for name in ("omega_b", "omega_cdm", "H0")}
    depths = Theory(cosmology, ["z_reio"]).predict(midpoints[:, None]).history.tau_reio
    modelled, _ = evaluated(ours, "modelled", depths, "data.cosmo_arguments['reio_model'] = 'tanh'\n")
    np.testing.assert_allclose(modelled, stock, atol=2e-3)
