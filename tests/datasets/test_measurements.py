import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import halfnorm

from eor_gp.base.errors import InputError
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.global_spectrum import load_spectrum
from eor_gp.datasets.history import read_history
from eor_gp.datasets.lya import load_lya
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.tau import load_tau, tau_keys
from eor_gp.datasets.uv.densities import UV_COMBINATIONS, load_uv
from eor_gp.datasets.uv.luminosity_function import LuminosityFunction

INF = np.inf


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "mine.csv"

    def save(text):
        path.write_text(text, encoding="utf-8")
        return path

    return save


def form(data):
    return np.transpose([data.centre, data.sigma_lo, data.sigma_hi])


def papers(data):
    return {reference.split()[0] for reference in data.references}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("z,Q,err\n7,0.4,0.1", (0.4, 0.1, 0.1)),
        ("z,value,err_lo,err_hi\n7,0.4,-0.1,+0.2", (0.4, 0.1, 0.2)),
        ("z,z_err,Q_HII,Q_HII_err+,Q_HII_err-\n7,0.5,0.4,0.2,0.1", (0.4, 0.1, 0.2)),
        ("redshift,x_HI,sigma_minus,sigma_plus\n7,0.6,0.2,0.1", (0.4, 0.1, 0.2)),
        ("z xHI\n7 0.6+0.1-0.2", (0.4, 0.1, 0.2)),
        ("z Q\n7 0.4 +/- 0.1", (0.4, 0.1, 0.1)),
        ("z,Q [%],err\n7,40,10", (0.4, 0.1, 0.1)),
        ("z,Q,err,confidence\n7,0.4,0.196,95%", (0.4, 0.1, 0.1)),
        ("z,Q,err,CL\n7,0.4,0.1,68", (0.4, 0.1, 0.1)),
        ("z,Q,err (2 sigma)\n7,0.4,0.2", (0.4, 0.1, 0.1)),
        ("z,Q,err (95%)\n7,0.4,0.196", (0.4, 0.1, 0.1)),
        ("z,Q,err_lo,err_hi\n7,1,0.1,0", (1, 0.1, INF)),
        ("z,Q,err,kind\n7,0.9,0.05,Lower limit", (0.9, 0.05, INF)),
        ("z,x_HI\n7,<0.1+0.05", (0.9, 0.05, INF)),
        ("z,Q,confidence\n7,<0.3,0.95", (0, INF, 0.3 / halfnorm.ppf(0.95))),
        ("z x_HI\n7 < 0.3", (1, 0.3 / halfnorm.ppf(0.68), INF)),
        ("z,Q,err,limit\n7,0.7,,>", (1, 0.3 / halfnorm.ppf(0.68), INF)),
        ("z,Q,err,use\n7,0.4,0.1,TRUE\n8,,,no", (0.4, 0.1, 0.1)),
    ],
)
def test_ionized_fractions_reduce_to_one_form(saved, text, expected):
    data = load_qhii(saved(text))
    np.testing.assert_allclose(form(data), [expected], rtol=1e-4)
    assert (data.z.tolist(), data.name, data.references) == ([7], "mine", ("mine",))


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.5), st.floats(0.01, 0.5), st.sampled_from([0, 1, -1]))
def test_neutral_and_ionized_tables_agree(saved, q, below, above, bound):
    kinds = ["measurement", "lower_limit", "upper_limit"]
    ionized = load_qhii(saved(f"z,Q,err_lo,err_hi,kind\n7,{q},{below},{above},{kinds[bound]}"))
    neutral = load_qhii(saved(f"z,xHI,err_lo,err_hi,kind\n7,{1 - q},{above},{below},{kinds[-bound]}"))
    np.testing.assert_allclose(form(neutral), form(ionized))
    assert neutral.kind.tolist() == [kinds[bound]]


def test_the_papers_set_counts_each_object_once():
    data = load_qhii("qhii_paper")
    assert data.z.tolist() == [5.6, 5.9, 6.1, 6.3, 7, 7.09, 7.54, 7.9, 8]
    burst = data.select(data.z == 6.3)
    assert (papers(burst), burst.value[0], burst.kind[0]) == ({"Totani+2006"}, 0.4, "lower_limit")


def test_alternatives_replace_what_they_overlap():
    modern = papers(load_qhii("qhii_modern"))
    assert papers(load_qhii("qhii_modern+Jin2023")) == modern - {"Gaikwad+2023", "Greig+2022"} | {"Jin+2023"}
    edited = load_qhii("qhii_modern+davies+2026-Mason2018")
    assert papers(edited) == modern - {"Gaikwad+2023", "Mason+2018"} | {"Davies+2026"}
    assert edited.name == "qhii_modern+Davies2026-Mason2018"
    assert load_qhii("qhii_modern+Gaikwad2023").z[:3].tolist() == [5.5, 5.7, 5.9]


def test_leaving_rows_out_keeps_the_columns_together():
    data = load_qhii("qhii_modern")
    rest = data.without([0, -1])
    assert rest.references == data.references[1:-1] and rest.z.tolist() == data.z[1:-1].tolist()
    np.testing.assert_array_equal(form(rest), form(data)[1:-1])
    assert len(data.without([])) == len(data) and len(data.select(3)) == 1


def test_tau(saved):
    assert "planck18" in tau_keys()
    for source in ("Planck18_nolens", "0.0544+0.007-0.0081", saved("tau;err_lo;err_hi\n0,0544;0,0081;0,007")):
        assert form(load_tau(source)).tolist() == [[0.0544, 0.0081, 0.007]]
    assert form(load_tau("0.054 +- 0.007")).tolist() == form(load_tau("paper_prior")).tolist()


def test_emissivity(saved):
    default = load_emissivity("ndot_ion")
    assert len(papers(default)) == len(default) == 2
    assert len(load_emissivity("ndot_ion:Gaikwad2023")) == 12
    for text in (
        "z,ndot [1e51/s/Mpc^3],err_lo,err_hi\n5,1,0.5,1",
        "z,ndot,err_lo,err_hi\n5,1e51,5e50,1e51",
        "z,log10(ndot/1e51),err\n5,0,0.30103",
    ):
        np.testing.assert_allclose(form(load_emissivity(saved(text))), [[51, 0.30103, 0.30103]], rtol=1e-6)


def test_lyman_alpha(saved):
    data = load_lya("desi_dr1")
    assert (data.delta2, data.n_err, data.corr) == (0.379, 0.019, -0.1738)
    assert (
        load_lya(saved("z_star k_star delta2 delta2_err n n_err corr\n3 0.009 0.3 0.03 -2.3 0.02 0")).n
        == -2.3
    )


@pytest.mark.parametrize(
    "text",
    [
        "# nu_MHz T_mK sigma_mK\n100 20 2\n200 -5 1",
        "Frequency (GHz),Temperature (K),Error\n0.2,-0.005,0.001\n0.1,0.02,0.002",
        "freq [Hz]  T_b [K]  T_b_err [mK]\n1e8 0.02 2\n2e8 -0.005 1",
        "nu,T,rms\nMHz,mK,K\n100,20,0.002\n200,-5,0.001",
        "z dTb/mK err\n13.20405752 20 2\n6.10202876 -5 1",
    ],
)
def test_spectra_in_any_unit(saved, text):
    spectrum = load_spectrum(saved(text))
    np.testing.assert_allclose(
        [spectrum.nu, spectrum.temperature, spectrum.sigma], [[100, 200], [20, -5], [2, 1]]
    )


def test_a_spectrum_may_lack_errors(saved):
    assert load_spectrum(saved("nu T_K\n100 0.02\n200 0.01")).sigma is None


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
    assert set(published.origins) == {"published"} and set(integrated.origins) == {"derived"}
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
    assert np.all(deep.err_hi > usual.err_hi) and np.all(deep.value > usual.value + 0.1)
    pulls = (deep.value[:7] - lensed.value) / np.hypot(deep.err_hi[:7], lensed.err_hi)
    assert np.abs(pulls).max() < 1.2
    np.testing.assert_allclose(deep.value, load_uv("uvlf_schechter", -13).value, atol=0.006)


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
    assert logs.value == pytest.approx(linear.value, abs=0.002) and not linear.notes
    jagged = "z,M_UV,phi [1e-4],err\n6,-21,1,0.1\n6,-20,20,1\n6,-19,8,1\n6,-18,90,2"
    assert "poorly" in load_uv(saved(jagged)).notes[0]


@pytest.mark.parametrize("name", UV_COMBINATIONS)
def test_combinations_take_one_paper_at_each_redshift(name):
    data = load_uv(name)
    assert (
        papers(data.select(data.z < 8.5)) == {"Bouwens+2021"} and len(papers(data.select(data.z > 8.5))) == 1
    )
    assert data.m_trunc == -17 and np.all(np.diff(data.z) > 0) and data.z[-1] > 12 - 0.5


@pytest.mark.parametrize(
    ("load", "text", "message"),
    [
        (load_qhii, "7,0.4,0.1", "line 1: no header"),
        (load_qhii, "z,Q,err\n7,40,10", r"line 2: Q = '40'.*\[%\]"),
        (load_qhii, "z,Q,err [%]\n7,0.4,10", "line 1: .*percent"),
        (load_qhii, "z,Q,err\n31,0.4,0.1", "line 2: z = '31'"),
        (load_qhii, "z,Q,err\n7,0.4,-0.1", "line 2: err = '-0.1' is negative"),
        (load_qhii, "z,Q,err_lo,err_hi\n7,0.4,0.1,0.1\n8,0.4,-0.1,0.1", "line 3: err_lo = '-0.1'"),
        (load_qhii, "z,Q,err_lo,err_hi\n7,0.4,0.1,", "line 2: Q = '0.4' needs a positive error"),
        (load_qhii, "z,Q,lower,upper\n7,0.4,0.3,0.5", "line 2: .*needs a positive error"),
        (load_qhii, "z,Q,x_HI,err\n7,0.4,0.6,0.1", "line 1: .*Keep one"),
        (load_qhii, "z,Q,err,kind\n7,0.4,0.1,uper_limit", "line 2: .*Did you mean 'upper_limit'"),
        (load_qhii, "z,Q,kind\n7,<0.4,lower_limit", "line 2: .*contradicts"),
        (load_qhii, "z,Q,err,uplim\n7,0.4,0.1,1", "line 1: mark limits"),
        (load_qhii, "z,Q,err,bound\n7,0.4,0.1,upper limit", "line 2: bound = 'upper limit'"),
        (load_qhii, "z,Q,err_hi\n7,>0.4,0.1", "line 2: .*allowed side"),
        (load_qhii, "z,Q\n7,>1", "line 2: .*physical edge"),
        (load_qhii, "z,Q,err,confidence\n7,0.4,0.1,2", "line 2: confidence = '2'"),
        (load_qhii, "z,Q,err,use\n7,0.4,0.1,0", "line 1: .*nothing to fit"),
        (load_uv, "z,log10_rho,err\n6,3,0.1", "line 2: log10_rho = '3'"),
        (load_uv, "z,rho,err\n6,26,0.1", "line 2: rho = '26'.*log10_rho"),
        (load_uv, "z,rho,err\n6,1e26,0.1", "line 2: .*dex"),
        (load_uv, "z,rho,err\n6,1e26,2e26", "line 2: .*reaches zero"),
        (load_uv, "z,log10_rho,err\n6,<26,0.1", "line 2: .*is a limit"),
        (load_uv, "z,M_star,phi_star,alpha\n6,-21,5e-4,-1.9", "line 2: .*without usable errors"),
        (load_uv, "z,form,M_star,phi_star,alpha,rho_err\n6,dpl,-21,5e-4,-1.9,0.1", "line 2: .*needs a beta"),
        (load_uv, "z,M_UV,phi,err\n6,-21,1e-4,1e-5\n6,-20,6e-4,1e-4", "line 2: .*too few bins"),
        (load_uv, "z,M_UV,phi,err\n6,-21,1e-4,1e-5\n6,-21,6e-4,1e-4", "line 3: .*comes twice"),
        (load_tau, "tau,err\n0.05,0.01\n0.06,0.01", "line 3: a second row"),
        (load_uv, "z,M_star,phi_star,alpha,slope_err\n6,-21,5e-4,-1.9,0.1", "line 1: 'slope_err'"),
        (load_tau, "tau,err\n5.4,0.7", "line 2: tau = '5.4'"),
        (load_emissivity, "z,ndot,err\n5,0.6,0.2", "line 2: .*1e51"),
        (load_spectrum, "nu T\n100 20", "line 1: is 'T' in mK or in K"),
        (load_spectrum, "nu T[dBm]\n100 20", "line 1: is .* in mK or in K"),
        (load_spectrum, "nu T_mK\n1e8 20", "line 2: .*nu_Hz"),
        (load_spectrum, "nu T_mK sigma\n100 20 0", "line 2: sigma = '0'"),
        (load_spectrum, "nu T_mK err_lo err_hi\n100 20 1 2", "line 1: 'err_lo'"),
        (load_spectrum, "nu T_mK\n100 20\n100 21", "line 3: .*twice"),
    ],
)
def test_refusals_name_file_and_line(saved, load, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load(saved(text))


@pytest.mark.parametrize(
    ("load", "source", "message"),
    [
        (load_uv, "uv_modren", "Did you mean 'uv_modern'"),
        (load_uv, "uv_jwst:Donan2024", "Did you mean 'Donnan2024'"),
        (load_uv, "uv_modern:Donnan2024", "uv_jwst:Donnan2024"),
        (load_uv, "uv17_a.csv", "no such file. For the shipped set, write uv17_a"),
        (lambda source: load_uv(source, 13), "uv_modern", "M_trunc = 13"),
        (load_qhii, "qhii_alternatives", r"qhii_modern\+Davies2026"),
        (load_qhii, "qhii_modern+Davies2026+Zhu2024", "same objects"),
        (load_qhii, "qhii_modern+Davis2026", "Did you mean 'Davies2026'"),
        (load_qhii, "qhii_paper+Jin2023", "matched to qhii_modern"),
        (load_tau, "plank18", "Did you mean 'planck18'"),
        (load_tau, "0.054", "needs a value and its errors"),
        (load_tau, "0.054+-0", "needs a value and its errors"),
        (load_tau, "0.54+-0.07", "outside"),
        (load_lya, "desi_dr2", "Did you mean 'desi_dr1'"),
    ],
)
def test_wrong_names(load, source, message):
    with pytest.raises(InputError, match=message):
        load(source)


TITLES = ["z,Q,err", "z x_HI", "z;log10_rho;err_lo;err_hi", "tau,err,kind", "# nu_MHz T_mK", "a\tx_e", ""]
PIECES = [
    "0",
    "1",
    "0.5",
    "7",
    "26",
    "100",
    "1e308",
    "-",
    "+-",
    "<",
    "%",
    "nan",
    "#",
    '"',
    "[",
    "z",
    *",,,;\t  \n\n",
]


@settings(max_examples=150)
@given(st.sampled_from(TITLES), st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_text_is_read_or_refused_cleanly(saved, titles, pieces):
    path = saved(f"{titles}\n{''.join(pieces)}")
    for load in (load_qhii, load_uv, load_tau, load_spectrum, read_history):
        try:
            data = load(path)
        except InputError as error:
            assert "mine.csv" in str(error)
        else:
            assert np.isfinite(data.centre if load is load_tau else data.z).all()
