import numpy as np
import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.catalog import shipped_sets
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.datasets.uv.luminosity_function import LuminosityFunction

from support.tables import papers


@pytest.mark.parametrize(
    "text",
    [
        "z,log10_rho,err\n6,26,0.30103",
        "z,log10(rho_UV) [erg/s/Hz/Mpc^3],err_lo [dex],err_hi [dex],M_lim\n6,26,0.30103,0.30103,-17",
        "z,rho_UV,err_lo,err_hi\n6,1e26,5e25,1e26",
        "z,rho_UV [10^25 erg/s/Hz/Mpc^3],err_lo,err_hi\n6,10,5,10",
    ],
)
def test_densities_in_any_scale(saved, text):
    data = load_uv(saved(text))
    np.testing.assert_allclose(
        [data.value, data.err_lo, data.err_hi], [[26], [0.30103], [0.30103]], rtol=1e-6
    )
    assert data.m_trunc == -17


def test_bouwens_2015_densities_come_back_from_their_fits():
    published, integrated = load_uv("uv17_a").select(range(5)), load_uv("uvlf_schechter:Bouwens2015")
    assert set(published.origins) == {"published"}
    assert set(integrated.origins) == {"derived"}
    np.testing.assert_allclose(integrated.value, published.value, atol=0.01)


def test_fitted_bins_agree_with_the_published_fits():
    bins, fits = load_uv("uvlf_binned"), load_uv("uvlf_schechter")
    assert bins.z.tolist() == fits.z.tolist()
    assert np.all(np.abs(bins.value - fits.value) < 1.5 * bins.err_hi)
    assert load_uv("uvlf_binned:Oesch2018").value == pytest.approx(24.63, abs=0.05)


def test_conversion_agrees_with_the_lensing_fields():
    lensed, usual = load_uv("uv_jwst:Bouwens2022").select(range(7)), load_uv("uv_modern")
    deep = load_uv("uv_modern", -13)
    assert lensed.m_trunc == deep.m_trunc == -13
    assert np.all(deep.err_hi > usual.err_hi)
    assert np.all(deep.value > usual.value + 0.1)
    pulls = (deep.value[:7] - lensed.value) / np.hypot(deep.err_hi[:7], lensed.err_hi)
    assert np.abs(pulls).max() < 1.2
    step_of_fits = load_uv("uvlf_schechter", -13).value - load_uv("uvlf_schechter").value
    np.testing.assert_allclose(deep.value - usual.value, step_of_fits, atol=1e-9)


def test_mixed_truncations_are_converted_or_refused(saved):
    path = saved("z,log10_rho,err,M_trunc\n5.9,26.150,0.1,-17\n5.9,26.434,0.1,-13")
    np.testing.assert_allclose(load_uv(path, -15).value, 26.323, atol=0.002)
    with pytest.raises(InputError, match=r"line 3: M_trunc = '-13'.*--m-trunc"):
        load_uv(path)
    with pytest.raises(InputError, match="add a column M_trunc"):
        load_uv(saved("z,log10_rho,err\n6,26,0.1"), -13)


def test_errors_of_fitted_parameters_are_carried(saved):
    data = load_uv(saved("z,M*,log phi*,log phi* err,alpha\n5.9,-20.94,-3.30103,0.2,-1.87"))
    np.testing.assert_allclose([data.value, data.err_lo, data.err_hi], [[26.101], [0.2], [0.2]], atol=0.006)
    path = saved("z,M_star,phi_star [1e-3],alpha\n5.9,-20.94,0.5,-1.87+-0.1")
    usual, steeper = LuminosityFunction(np.log10(5e-4), -20.94, [-1.87, -1.97]).log10_density(-13)
    assert load_uv(path, -13).err_hi == pytest.approx(steeper - usual, rel=0.03)


def test_bins_in_logarithms_and_a_poor_fit(saved):
    rows = [(-21, 1e-4), (-20, 6e-4), (-19, 2e-3), (-18, 5e-3), (-17, 1.1e-2)]
    linear = load_uv(saved("z,M_UV,phi,err\n" + "\n".join(f"6,{m},{phi},{phi * 0.0461}" for m, phi in rows)))
    logs = load_uv(saved("z,M,log10_phi,err\n" + "\n".join(f"6,{m},{np.log10(phi)},0.02" for m, phi in rows)))
    assert logs.value == pytest.approx(linear.value, abs=0.002)
    assert not linear.notes
    jagged = "z,M_UV,phi [1e-4],err\n6,-21,1,0.1\n6,-20,20,1\n6,-19,8,1\n6,-18,90,2"
    assert "poorly" in load_uv(saved(jagged)).notes[0]


@pytest.mark.parametrize("name", shipped_sets("uv").combinations)
def test_combinations_take_one_paper_at_each_redshift(name):
    data = load_uv(name)
    assert papers(data.select(data.z < 8.5)) == {"Bouwens+2021"}
    assert len(papers(data.select(data.z > 8.5))) == 1
    assert data.m_trunc == -17
    assert np.all(np.diff(data.z) > 0)
    assert data.z[-1] > 12 - 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,log10_rho,err\n6,3,0.1", "line 2: log10_rho = '3'"),
        ("z,rho,err\n6,26,0.1", "line 2: rho = '26'.*log10_rho"),
        ("z,rho,err\n6,1e26,0.1", "line 2: .*dex"),
        ("z,rho,err\n6,1e26,2e26", "line 2: .*reaches zero"),
        ("z,log10_rho,err\n6,<26,0.1", "line 2: .*is a limit"),
        ("z,M_star,phi_star,alpha\n6,-21,5e-4,-1.9", "line 2: .*without usable errors"),
        ("z,form,M_star,phi_star,alpha,rho_err\n6,dpl,-21,5e-4,-1.9,0.1", "line 2: .*needs a beta"),
        ("z,M_UV,phi,err\n6,-21,1e-4,1e-5\n6,-20,6e-4,1e-4", "line 2: .*too few bins"),
        ("z,M_UV,phi,err\n6,-21,1e-4,1e-5\n6,-21,6e-4,1e-4", "line 3: .*comes twice"),
        ("z,M_star,phi_star,alpha,slope_err\n6,-21,5e-4,-1.9,0.1", "line 1: 'slope_err'"),
    ],
)
def test_refusals_name_file_and_line(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_uv(saved(text))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("uv_modren", "Did you mean 'uv_modern'"),
        ("uv_jwst:Donan2024", "Did you mean 'Donnan2024'"),
        ("uv_modern:Donnan2024", "uv_jwst:Donnan2024"),
        ("uv17_a.csv", "no such file. For the shipped set, write uv17_a"),
    ],
)
def test_wrong_names(source, message):
    with pytest.raises(InputError, match=message):
        load_uv(source)


def test_the_truncation_is_an_absolute_magnitude():
    with pytest.raises(InputError, match="M_trunc = 13"):
        load_uv("uv_modern", 13)


@pytest.mark.parametrize(
    "title", [r"$\phi^*$ ($\times10^{-3}$ Mpc$^{-3}$)", "phi_star (10\u207b\u00b3 Mpc\u207b\u00b3)"]
)
def test_a_factor_on_phi_star_counts(title):
    table = {
        "z": [8.9, 10.2],
        "M*": [-21.15, -21.19],
        title: ["0.021+-0.01", "0.0042+-0.002"],
        "alpha": [-2.33, -2.38],
    }
    np.testing.assert_allclose(load_uv(table).value, [25.248, 24.627], atol=5e-4)


def test_a_title_may_give_the_truncation():
    table = {"z": [6], "log rho (M < -17)": ["26.1+-0.1"], "log rho (M < -13)": ["26.5+-0.1"]}
    assert load_uv(table).value.tolist() == [26.1]
    assert load_uv(table, -13).value.tolist() == [26.5]
