"""LaTeX labels of parameters."""

import re

_LABELS = {
    "log10_fesc_xi": r"\log_{10} f_{\rm esc}\xi_{\rm ion}",
    "C_HII": r"C_{\rm HII}",
    "log10_rho_pivot": r"\log_{10}\rho_{\rm UV}(6)",
    "log10_rho_z1": r"\log_{10}\rho_{z_1}",
    "uv_a": "a",
    "uv_b": "b",
    "uv_z1": "z_1",
    "gp_log10_length": r"\log_{10} l",
    "gp_log10_amplitude": r"\log_{10}\sigma_f",
    "fesc_xi_slope": r"\beta_{f\xi}",
    "C_HII_slope": r"\beta_C",
    "fesc_log10_length": r"\log_{10} l_{f\xi}",
    "fesc_log10_amplitude": r"\log_{10}\sigma_{f\xi}",
    "log10_f_front": r"\log_{10} f_{\rm front}",
    "log2_cell": r"\log_2 \Delta x",
    "tau_reio": r"\tau_{\rm reio}",
    "z_reio": r"z_{\rm reio}",
    "delta_z": r"\Delta z",
    "z_end": r"z_{\rm end}",
    "reionization_width": r"\delta z",
    "Q_HI": r"Q_{\rm HI}",
    "zeta": r"\zeta",
    "log10_Mmin": r"\log_{10} M_{\rm min}",
    "omega_b": r"\omega_{\rm b}",
    "omega_cdm": r"\omega_{\rm cdm}",
    "Omega_m": r"\Omega_{\rm m}",
    "H0": "H_0",
    "h": "h",
    "n_s": r"n_{\rm s}",
    "A_s": r"A_{\rm s}",
    "ln10^{10}A_s": r"\ln(10^{10} A_{\rm s})",
    "100*theta_s": r"100\,\theta_{\rm s}",
    "sigma8": r"\sigma_8",
    "M_tot": r"\sum m_\nu",
    "m_ncdm": r"m_\nu",
    "beta0_HI": r"\beta_0",
    "beta1_HI": r"\beta_1",
    "sigma_nl": r"\sigma_{\rm nl}",
    "w0_fld": "w_0",
}


def label(name: str) -> str:
    """Without dollar signs. A name that has no label of its own is set upright, as typed."""
    if name.startswith("chi2_"):
        return rf"\chi^2_{{{label(name.removeprefix('chi2_'))}}}"
    if numbered := re.fullmatch(r"(log10_rho_|gp_u)(\d+)", name):
        return (r"\log_{10}\rho" if numbered[1] == "log10_rho_" else "u") + f"_{{{numbered[2]}}}"
    return _LABELS.get(name) or r"\mathrm{" + re.sub(r"[\W_]", r"\\_", name) + "}"


def chain_name(name: str) -> str:
    """GetDist reads a star as "derived" and a space as the end of the name."""
    return re.sub(r"[$*&\s?]", "", name)
