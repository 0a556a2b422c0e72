"""What MontePython would ignore or garble is refused, by its line."""

import re

import pytest

HEAD = """data.experiments = ['eor_tau']
data.parameters['z_reio'] = [7.5, 5, 12, 0.5, 1, 'cosmo']
"""


def entry(name, start, scale=1, role="cosmo", step=0):
    return f"data.parameters[{name!r}] = [{start}, None, None, {step}, {scale}, {role!r}]\n"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("eor_tau.datset = 'planck18'", "line 3: eor_tau has no option 'datset'. Did you mean 'dataset'"),
        ("eor_Tau.dataset = 'planck18'", "line 3: 'eor_Tau' is not in data.experiments"),
        (entry("h", 0.7, role="fixed"), "line 3: 'h' has the role 'fixed'"),
        (entry("h", 0.7, role="nuisance"), "must be 'cosmo'"),
        (entry("omega_m", 0.14), "line 3: MontePython drops 'omega_m'"),
        (entry("omega_b", 2.2, 0.01) + entry("Omega_m", 0.3), "line 3: With 'Omega_m', MontePython applies"),
        (entry("omega_cdm", 12, 0.01) + entry("S_8", 0.8), "the scale of 'omega_cdm' twice"),
        (
            entry("Omega_m", 0.3) + entry("Omega_idm", 0.05),
            "rewrites 'Omega_m' without regard to 'Omega_idm'",
        ),
        (
            entry("tau_reio", 0, role="derived") + entry("h", 0.7, step=0.01),
            "line 4: 'h' (cosmo) comes after",
        ),
        (
            entry("m_ncdm__1", 0) + entry("m_ncdm__3", 0),
            "line 4: 'm_ncdm__3' stands where 'm_ncdm__2' should",
        ),
        ("".join(entry(f"m_ncdm__{n}", 0) for n in range(1, 11)), "line 12: MontePython joins at most 9"),
        (entry("log10_Mmin", 9, step=0.1), "line 3: 'log10_Mmin' is varied, but no likelihood"),
        (entry("Omega_Lambda", 0.7), "MontePython needs 'omega_b' to rewrite"),
        (entry("pull", 0, role="derived_lkl"), "line 3: No likelihood of this run derives 'pull'"),
    ],
)
def test_the_refusal_names_its_line_and_the_corrected_file_runs_in_the_same_folder(host, lines, words):
    with pytest.raises(SystemExit, match=re.escape(words)):
        host.start(HEAD + lines)
    assert -3 < host.start(HEAD).loglike() < 0
