import ctypes
import platform
import re

import classy
import classy_reio
import numpy as np
import pytest
from classy_reio import CosmoComputationError, CosmoSevereError
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from eor_gp.base.cosmology import Z_MAX, analytic_background
from eor_gp.datasets.history import HistoryTable
from eor_gp.reionization.tabulated import tabulated_history

LOW_L = {"output": "tCl,pCl", "l_max_scalars": 100}
# Few wavenumbers, for comparisons in which both sides have the same ones.
COARSE = {"k_step_sub": 0.2, "k_step_super": 0.008, "k_per_decade_for_pk": 4, "k_per_decade_for_bao": 15}
Z = np.linspace(0, 30, 20_001)


def run(parameters, module=classy_reio):
    cosmo = module.Class()
    cosmo.set(parameters)
    cosmo.compute()
    return cosmo


def table(z, values, quantity="Q"):
    return {"reio_parametrization": "reio_table", "reio_table_z": z, f"reio_table_{quantity}": values}


def from_file(path, text):
    path.write_bytes(text.encode())
    return {"reio_parametrization": "reio_table", "reio_table_file": path}


def edge(z, width):
    return (1 + np.tanh((z - Z) / width)) / 2


def low_ee(cosmo):
    return cosmo.raw_cl(100)["ee"][2:30]


TANH = (1 + np.tanh((8.6711**1.5 - (1 + Z) ** 1.5) / (0.75 * 8.6711**0.5))) / 2
RAMP = table([0, 6, 10], [1, 1, 0])
HISTORIES = {  # z, Q, z_reio
    "two episodes": (Z, edge(6.5, 0.3) + 0.8 * (edge(18, 0.3) - edge(15, 0.3)), 6.5),
    "oscillating": (Z, np.where(2 * np.pi > Z, 1, (1 + np.cos(10 * Z)) / 2), 2.05 * np.pi),
    "step": ([0, 8.003, 8.003001, 30], [1, 1, 0, 0], 8.003),
    "spike between grid points": ([6, 7, 20.002, 20.004, 20.006], [1, 0, 0, 0.4, 0], 6.5),
    "ends partly ionized": ([5, 7, 12], [1, 0.5, 0.3], 7),
    "ends ionized at 30": ([0, 30], [1, 1], 30),
    "never half ionized": ([0, 10, 14], [0.3, 0.3, 0], 0),
    "neutral": ([0, 30], [0, 0], 0),
    "complete by 29": ([29, 29.5], [1, 0], 29.25),
    "sudden at 60": ([59, 59.5, 60.004], [0, 1, 1], 60.004),
    "begins above 50": ([6, 8, 60, 62], [1, 0, 0.02, 0], 7),
}


@pytest.fixture(scope="module")
def optical_depth():
    """Integrates x_e(z, floor, f_He) on a fine grid, with H(z) and the floor from stock CLASS."""
    stock = run({"reio_parametrization": "reio_none"}, classy)
    background, thermo = stock.get_background(), stock.get_thermodynamics()
    hubble = CubicSpline(background["z"][::-1], background["H [1/Mpc]"][::-1])
    per_electron = thermo["kappa' [Mpc^-1]"][0] / thermo["x_e"][0]

    def integrate(x_e, z_top=30):
        z = np.linspace(0, z_top, 300_001)
        electrons = x_e(z, np.interp(z, thermo["z"], thermo["x_e"]), stock.th.fHe)
        return np.trapezoid(electrons * per_electron * (1 + z) ** 2 / hubble(z), z)

    return integrate


def electrons_of(rows, Q):
    def x_e(z, floor, f_He):
        helium = f_He * (1 + np.tanh((3.5 - z) / 0.5)) / 2
        return floor + (1 + f_He - floor) * np.interp(z, rows, Q, right=0) + helium

    return x_e


@pytest.fixture(scope="module")
def tabulated_tanh():
    return run(LOW_L | table(Z, TANH))


@pytest.mark.slow
def test_tabulated_tanh_matches_the_analytic_one(tabulated_tanh):
    np.testing.assert_allclose(low_ee(tabulated_tanh), low_ee(run(LOW_L, classy)), rtol=1e-3)
    assert tabulated_tanh.z_reio() == pytest.approx(7.6711, abs=1e-4)


@pytest.mark.slow
def test_tabulated_tanh_matches_camb(tabulated_tanh):
    import camb

    ours = tabulated_tanh
    parameters = camb.set_params(
        H0=100 * ours.h(), ombh2=ours.omega_b(), omch2=ours.ba.Omega0_cdm * ours.h() ** 2, mnu=0,
        YHe=ours.th.YHe, zrei=7.6711, As=ours.pm.A_s, ns=ours.n_s(), lmax=300,
    )  # fmt: skip
    theirs = camb.get_results(parameters).get_unlensed_scalar_cls(29, raw_cl=True)[2:, 1]
    np.testing.assert_allclose(low_ee(ours), theirs, rtol=1e-2)


@pytest.mark.slow
def test_only_the_multipole_step_differs_from_stock():
    hs = [0.67 + 1e-4 * step for step in range(40)]
    rounded_down = next(h for h in hs if run({"h": h}, classy).th.angular_rescaling < 1)
    assert run({"h": rounded_down}).th.angular_rescaling == 1

    exact = next(h for h in hs if run({"h": h}, classy).th.angular_rescaling == 1)
    request = {"output": "tCl,pCl,lCl,mPk", "lensing": "yes", "l_max_scalars": 300, "h": exact} | COARSE
    ours, stock = run(request), run(request, classy)
    for name, spectrum in stock.lensed_cl().items():
        np.testing.assert_allclose(ours.lensed_cl()[name], spectrum, rtol=1e-10)
    assert ours.sigma8() == pytest.approx(stock.sigma8(), rel=1e-10)
    assert (ours.tau_reio(), ours.z_reio()) == (stock.tau_reio(), stock.z_reio())


def test_curved_space_keeps_its_rescaling():
    curved = {"Omega_k": 0.02}
    assert run(curved).th.angular_rescaling == run(curved, classy).th.angular_rescaling != 1


@pytest.mark.parametrize("name", HISTORIES)
def test_tau_and_z_reio(name, optical_depth):
    z, Q, z_reio = HISTORIES[name]
    cosmo = run(table(z, Q))
    assert cosmo.tau_reio() == pytest.approx(
        optical_depth(electrons_of(z, Q), max(30, z[-1] + 0.001)), abs=1e-5
    )
    assert cosmo.z_reio() == pytest.approx(z_reio, abs=1e-5)


@pytest.mark.parametrize("name", [name for name, (z, *_) in HISTORIES.items() if z[-1] < Z_MAX])
def test_tau_equals_the_librarys(name):
    z, Q = np.array(HISTORIES[name][:2], dtype=float)
    cosmology = {"h": 0.7, "omega_b": 0.023, "omega_cdm": 0.11}
    background = analytic_background(**{key: np.array([value]) for key, value in cosmology.items()})
    history = tabulated_history(HistoryTable(z, Q, "Q"), background, tail=False)
    assert run(table(z, Q) | cosmology).tau_reio() == pytest.approx(history.tau_reio[0], abs=1e-4)


@pytest.mark.slow
@settings(max_examples=20)
@given(rows=st.integers(2, 20_000), top=st.floats(5, 30), seed=st.integers(0, 1000))
def test_tau_of_noise(rows, top, seed, optical_depth):
    z, Q = np.linspace(0, top, rows), np.random.default_rng(seed).random(rows)
    assert run(table(z, Q)).tau_reio() == pytest.approx(optical_depth(electrons_of(z, Q)), abs=1e-5)


DAMPED = {"output": "pCl", "l_max_scalars": 600} | COARSE


@pytest.fixture(scope="module")
def ramp():
    return run(DAMPED | RAMP)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["step", "two episodes", "oscillating"])
def test_spectra_feel_the_whole_history(name, ramp):
    """Small-scale EE is damped by exp(-2 tau); large scales do not move with finer time steps."""
    history = table(*HISTORIES[name][:2])
    cosmo = run(DAMPED | history)
    damping = np.exp(-2 * (cosmo.tau_reio() - ramp.tau_reio()))
    assert cosmo.raw_cl()["ee"][540] / ramp.raw_cl()["ee"][540] == pytest.approx(damping, rel=5e-4)
    finer = run(DAMPED | history | {"perturbations_sampling_stepsize": 0.05})
    np.testing.assert_allclose(low_ee(cosmo), low_ee(finer), rtol=2e-3)


@pytest.mark.slow
def test_two_episodes_match_stock_class():
    request = {"output": "tCl,pCl", "l_max_scalars": 300} | COARSE
    steps = {
        "many_tanh_num": 3,
        "many_tanh_z": "6,14,18",
        "many_tanh_xe": "-1,0.01,0.8",
        "many_tanh_width": 0.3,
    }
    stock = run(request | steps | {"reio_parametrization": "reio_many_tanh"}, classy)
    thermo = stock.get_thermodynamics()
    ours = run(request | table(thermo["z"][:3000], thermo["x_e"][:3000], "xe"))
    for name in ("tt", "ee"):
        np.testing.assert_allclose(ours.raw_cl()[name], stock.raw_cl()[name], rtol=2e-3)


def test_xe_is_used_as_given_down_to_the_floor(optical_depth):
    z, x_e = [0, 6, 8, 14, 15, 16, 45], [1, 1, 0, 0, 0.6, 0, 1e-20]
    cosmo = run(table(z, x_e, "xe"))
    expected = optical_depth(lambda at, floor, f_He: np.maximum(np.interp(at, z, x_e), floor))
    assert cosmo.tau_reio() == pytest.approx(expected, abs=1e-5)
    assert cosmo.ionization_fraction(1) == pytest.approx(1, abs=1e-9)
    assert cosmo.z_reio() == pytest.approx(7 - cosmo.th.fHe, abs=1e-3)


def test_every_form_gives_the_same_bits(tmp_path):
    z, Q = Z[::10], TANH[::10]
    lines = [f" {a!r}\t{b!r} " for a, b in zip(z.tolist(), Q.tolist(), strict=True)]
    forms = [
        table(list(z), tuple(Q)),
        table(z[::-1], Q[::-1]),
        table(", ".join(map(repr, z.tolist())), ",".join(map(repr, Q.tolist()))),
        from_file(tmp_path / "plain.txt", "# z Q\n" + "\n".join(lines) + "\n"),
        from_file(
            tmp_path / "saved é.txt", "\ufeff# z is redshift\r\n#z\tQ\r\n\r\n" + " # \r\n".join(lines[::-1])
        ),
    ]
    assert {run(form).tau_reio() for form in forms} == {run(table(z, Q)).tau_reio()}


def test_the_header_decides_the_quantity(tmp_path):
    read = run(from_file(tmp_path / "xe.txt", "# z x_e\n6 1.08\n10 0\n"))
    assert read.tau_reio() == run(table([6, 10], [1.08, 0], "xe")).tau_reio()


def test_a_new_table_leaves_nothing_of_the_old(tmp_path):
    path, Q = tmp_path / "history.txt", np.array([1.0, 0.0])
    cosmo = run(table(Z, TANH))

    def replace_with(new):
        cosmo.set(new)
        cosmo.compute()
        assert cosmo.tau_reio() == run(new).tau_reio()

    replace_with(table([6, 10], Q))
    Q[0] = 0.7
    replace_with(table([6, 10], Q))
    replace_with(table([6, 10], Q, "xe"))
    replace_with(from_file(path, "# z Q\n5 1\n7 0\n"))
    replace_with(from_file(path, "# z Q\n9 1\n12 0\n"))
    replace_with(RAMP)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6 1\n8 0\n", "line 1: '6' comes before any header"),
        ("# z xHI\n6 0\n8 1\n", "line 2: '6' comes before any header"),
        ("# z Q\n6,1\n", "line 2: '6,1' is one column"),
        ("# z Q\n6 1 0.1\n", "line 2: '0.1' is a third column"),
        ("# z Q\n6 1\n8 nan\n", "line 3: Q is 'nan'"),
        ("# z Q\n6 100\n", "line 2: Q is '100'"),
        ("# z x_e\n6 1.0D0\n", "line 2: x_e is '1.0D0'"),
        ("# z Q\n-1 1\n", "line 2: z is '-1'"),
        ("# z Q\n6 1\n6 0\n", "line 3: z = 6 comes twice"),
        ("# z Q\n6 1\n8 0\n6 1\n", "line 4: z = 6 follows 8"),
        ("# z Q\n6 1\n# z x_e\n", "line 3: the header '# z x_e' contradicts"),
        ("# z Q\n", "two rows or more"),
        ("# z x_e\n6 1\n1500 1\n", "ionized up to z = 1500"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    with pytest.raises(CosmoSevereError, match=f"bad.txt.*{re.escape(message)}"):
        run(from_file(tmp_path / "bad.txt", text))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (table([6, 7, 8], [1, 0]), "reio_table_Q has 2 values, but reio_table_z has more"),
        (table([6, 8], [1, np.inf]), "row 2: Q is 'inf'"),
        (table([6, 8], [1, -0.2]) | {"100*theta_s": 1.04}, "row 2: Q is '-0.2'"),
        (table([6, 8], "1,none"), "reio_table_Q must hold numbers"),
        (table([6, 8], [[1, 0]]), "shape (1, 2)"),
        (table(np.arange(1_000_001), [1, 0]), "2 to 1000000 rows"),
        (RAMP | {"reio_table_xe": [1, 1, 0]}, "one of reio_table_Q and reio_table_xe"),
        (RAMP | {"tau_reio": 0.05}, "leave them out"),
        (RAMP | {"reio_parametrization": "reio_camb"}, "did not read input parameter(s): reio_table_z"),
        ({"reio_parametrization": "reio_table"}, "needs either"),
        ({"reio_parametrization": "reio_table", "reio_table_file": "absent"}, "reio_table_file 'absent'"),
        ({"reio_inter_z": "0.123456," * 500}, "'reio_inter_z' takes 4500 bytes"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(CosmoSevereError, match=re.escape(message)):
        run(parameters)


@pytest.mark.parametrize(
    ("scheme", "z_reio"),
    [
        ({"reio_parametrization": "reio_inter", "reio_inter_num": 7, "reio_inter_z": "0,8,10,14,15,16,20",
          "reio_inter_xe": "-1,-1,1e-4,1e-4,0.5,1e-3,0"}, 9),
        ({"reio_parametrization": "reio_many_tanh", "many_tanh_num": 3, "many_tanh_z": "6,13,17",
          "many_tanh_xe": "-1,1e-5,0.7", "many_tanh_width": 0.2}, 6),
    ],
)  # fmt: skip
def test_stock_schemes_report_both_episodes(scheme, z_reio, optical_depth):
    ours, stock = run(scheme), run(scheme, classy)
    thermo = stock.get_thermodynamics()
    expected = optical_depth(lambda z, *_: np.interp(z, thermo["z"], thermo["x_e"]))
    assert ours.tau_reio() == pytest.approx(expected, abs=1e-5)
    assert ours.z_reio() == pytest.approx(z_reio, abs=2e-3)
    np.testing.assert_allclose(ours.get_thermodynamics()["x_e"], thermo["x_e"], rtol=1e-10)


def test_shooting():
    shot = run(RAMP | {"100*theta_s": 1.035})
    assert shot.theta_s_100() == pytest.approx(1.035, abs=1e-5)
    assert shot.tau_reio() == pytest.approx(run(RAMP | {"h": shot.h()}).tau_reio(), abs=1e-9)


@pytest.mark.slow
def test_the_table_survives_halofits_trial_runs():
    dark_energy = RAMP | {"Omega_Lambda": 0, "w0_fld": -0.9, "wa_fld": 0.1, "output": "mPk"}
    plain, trials = classy_reio.Class(), classy_reio.Class()
    plain.set(dark_energy)
    trials.set(dark_energy | {"non_linear": "halofit", "pk_eq": "yes", "pk_eq_z_max": 2, "pk_eq_Nzlog": 3})
    for cosmo in (plain, trials):
        cosmo.compute(["thermodynamics"])
    assert trials.fo.has_pk_eq
    assert trials.th.tau_reio == plain.th.tau_reio


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="counts bytes with glibc's mallinfo")
def test_no_table_leaks():
    class Mallinfo(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_int * 10),)

    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = Mallinfo
    good = table(Z, TANH)
    failures = [{"reio_table_Q": np.append(TANH[:-1], 2)}, {"n_s": "x"}, {"typo": 1}, {"YHe": 0.9}]
    cosmo = classy_reio.Class()

    def bytes_after_a_round():
        for failure in failures:
            cosmo.empty()
            cosmo.set(good | failure)
            with pytest.raises((CosmoSevereError, CosmoComputationError)):
                cosmo.compute()
        cosmo.empty()
        cosmo.set(good)
        cosmo.compute()
        counts = mallinfo().counts
        return counts[4] + counts[7]  # mapped, and in use on the heap

    used = [bytes_after_a_round() for _ in range(6)]
    assert np.median(np.diff(used)) < 100_000  # one table takes 786,000
