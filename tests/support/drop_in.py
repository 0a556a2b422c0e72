"""The same input for stock classy and for eor-gp, and what differs in their answers."""

import warnings
from contextlib import suppress
from copy import deepcopy

import classy
import numpy as np

import eor_gp
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.theory.names import left_out

# Few wavenumbers and multipoles. Both sides have the same ones.
COARSE = {"k_step_sub": 0.3, "k_step_super": 0.02, "k_per_decade_for_pk": 3, "k_per_decade_for_bao": 8}
CL = {"output": "tCl,pCl", "l_max_scalars": 40} | COARSE
LENSED = CL | {"output": "tCl,pCl,lCl", "lensing": "yes", "delta_l_max": 40}
PK = {"output": "mPk", "P_k_max_1/Mpc": 0.5} | COARSE
TENSORS = {"output": "tCl,pCl", "modes": "t", "l_max_tensors": 30} | COARSE
INFLATION = PK | {"modes": "s,t", "output": "tCl", "l_max_scalars": 30, "l_max_tensors": 30}
del INFLATION["P_k_max_1/Mpc"]
COUNTS = {"output": "nCl", "l_max_lss": 10, "selection_mean": "1,1.2", "selection_width": 0.2} | COARSE
MASSIVE = {"N_ncdm": 1, "m_ncdm": 0.06}
FLUID = {"Omega_Lambda": 0, "w0_fld": -0.9}
FIELD = {"Omega_Lambda": 0, "Omega_fld": 0, "Omega_scf": -1, "scf_parameters": "10, 0, 0, 0, 100, 0"}
DARK = {"f_idm": 0.2, "xi_idr": 0.3, "a_idm_dr": 10.0}
DECAY = {"DM_decay_fraction": 1, "DM_decay_Gamma": 1e-26}
ACCRETION = {"PBH_accretion_fraction": 1e-4, "PBH_accretion_mass": 100}
DISTORTIONS = CL | {"output": "tCl,Sd", "sd_branching_approx": "sharp_sharp", "noninjection_Nk_acc_diss": 20}


def _named(text):
    """Settings written as `name=value; name=value`."""
    return dict(item.strip().split("=", 1) for item in text.split(";"))


def _typed(settings):
    """With numbers as numbers, as a program gives them."""
    typed = {}
    for name, value in settings.items():
        typed[name] = value
        for kind in (float, int):
            try:
                typed[name] = kind(value) if isinstance(value, str) else value
            except ValueError:
                break
    return typed


# Without spectra. Together with WITH_SPECTRA, they go through the sections of CLASS's explanatory.ini.
_WITHOUT_SPECTRA = {
    "defaults": {},
    "h": _named("h=0.7; omega_b=0.022; omega_cdm=0.11; T_cmb=2.7; N_ur=3.2; YHe=0.25"),
    "H0": _named("H0=70; Omega_b=0.05; Omega_cdm=0.25; Omega_g=5e-5; Omega_ur=3e-5; YHe=BBN"),
    "angle": _named("theta_s_100=1.04; omega_g=2.5e-5; omega_ur=1.7e-5"),
    "Neff": _named("Neff=3.3; omega_m=0.14; compute_damping_scale=yes"),
    "curvature": _named("Omega_k=-0.02; Omega_m=0.3"),
    "recfast": _named("recombination=RECFAST; recfast_photoion_dependence=Trad"),
    "no reionization": _named("reio_parametrization=reio_none"),
    "depth": _named("reio_parametrization=reio_camb; tau_reio=0.07; reionization_width=1"),
    "helium": _named(
        "z_reio=9; reionization_exponent=2; helium_fullreio_redshift=4; helium_fullreio_width=0.3"
    ),
    "half tanh": _named("reio_parametrization=reio_half_tanh; tau_reio=0.054"),
    "bins": _named(
        "reio_parametrization=reio_bins_tanh; binned_reio_num=3; binned_reio_z=7,10,13; binned_reio_xe=0.9,0.3,0.1;"
        "binned_reio_step_sharpness=0.2"
    ),
    "steps": _named(
        "reio_parametrization=reio_many_tanh; many_tanh_num=2; many_tanh_z=3.5,9; many_tanh_xe=-2,-1;"
        "many_tanh_width=0.4"
    ),
    "lines": _named(
        "reio_parametrization=reio_inter; reio_inter_num=4; reio_inter_z=0,5,9,11; reio_inter_xe=-2,-1,-1,0"
    ),
    "constants": _named(
        "varying_fundamental_constants=instantaneous; varying_transition_redshift=20; varying_alpha=1.01;"
        "varying_me=1.02; bbn_alpha_sensitivity=0.9"
    ),
    "one mass": MASSIVE | _named("deg_ncdm=3; N_ur=0.00441; Omega_m=0.31; use_ncdm_psd_files=0"),
    "two masses": _named(
        "N_ncdm=2; m_ncdm=0.02,0.05; T_ncdm=0.7,0.72; ksi_ncdm=0,0.1; ncdm_psd_parameters=0.3,0.5"
    ),
    "density of a species": _named(
        "N_ncdm=1; omega_ncdm=0.001; ncdm_quadrature_strategy=3; ncdm_maximum_q=12; ncdm_N_momentum_bins=20"
    ),
    "fraction of a species": _named("N_ncdm=1; Omega_ncdm=0.002"),
    "a species with no mass": _named("N_ncdm=1; Omega_m=0.3"),
    "a species with a mass and a density": _named("N_ncdm=1; m_ncdm=10; omega_ncdm=0.002; Omega_m=0.3"),
    "two densities": _named("N_ncdm=2; omega_ncdm=0.001,0.002; N_ur=1; Omega_m=0.3"),
    "cool relic": _named("Omega_m=0.31; N_ncdm=1; m_ncdm=3; T_ncdm=0.4"),
    "decaying": _named("Omega_dcdmdr=0.02; Gamma_dcdm=10"),
    "decaying, physical": _named("omega_dcdmdr=0.01; tau_dcdm=1e18"),
    "decaying, initial": _named("Omega_ini_dcdm=0.02; Gamma_dcdm=10"),
    "decaying, initial and physical": _named("omega_ini_dcdm=0.01; Gamma_dcdm=10"),
    "interacting": _named("Omega_m=0.31; Omega_idm=0.05; m_idm=1e11"),
    "with baryons": _named("omega_idm=0.02; cross_idm_b=1e-27; n_index_idm_b=0"),
    "with photons": _named("f_idm=0.5; u_idm_g=1e-5; n_index_idm_g=0"),
    "with photons, by cross section": _named("f_idm=0.5; cross_idm_g=1e-32"),
    "dark radiation": DARK | _named("stat_f_idr=1; nindex_idm_dr=2; b_idr=1"),
    "dark fluid": _named("f_idm=0.2; N_idr=0.2; Gamma_0_nadm=1e-8; idr_nature=fluid"),
    "fluid": FLUID
    | _named("wa_fld=0.1; cs2_fld=0.5; use_ppf=yes; c_gamma_over_c_fld=0.3; fluid_equation_of_state=CLP"),
    "early dark energy": FLUID | _named("fluid_equation_of_state=EDE; Omega_EDE=0.01"),
    "field": FIELD | _named("attractor_ic_scf=yes; scf_tuning_index=0; YHe=0.25"),
    "field, with its shooting parameter": FIELD | _named("scf_shooting_parameter=8"),
    "annihilation": _named(
        "DM_annihilation_efficiency=1e-23; DM_annihilation_variation=-0.01; DM_annihilation_z=900;"
        "DM_annihilation_zmax=2400; DM_annihilation_zmin=40; DM_annihilation_f_halo=100; DM_annihilation_z_halo=9"
    ),
    "annihilation, by cross section": _named(
        "DM_annihilation_cross_section=1e-27; DM_annihilation_mass=100; DM_annihilation_fraction=1"
    ),
    "decay": DECAY | _named("z_reio=7.6; f_eff_type=on_the_spot; f_eff=0.5; chi_type=PF_2005"),
    "decay, from files": DECAY
    | _named(
        "f_eff_type=from_file; f_eff_file=/external/heating/example_f_eff_file.dat; chi_type=from_x_file;"
        "chi_file=/external/heating/example_chix_file.dat"
    ),
    "evaporation": _named("PBH_evaporation_fraction=1e-3; PBH_evaporation_mass=1e16"),
    "disk": ACCRETION
    | _named(
        "PBH_accretion_recipe=disk_accretion; PBH_accretion_ADAF_delta=0.1; PBH_accretion_eigenvalue=0.05"
    ),
    "sphere": ACCRETION
    | _named("PBH_accretion_recipe=spherical_accretion; PBH_accretion_relative_velocities=10"),
    "power law": _named("Pk_ini_type=analytic_Pk; k_pivot=0.002; ln_A_s_1e10=3.1; n_s=0.95; alpha_s=0.01"),
    "writing": _named(
        "root=unused; headers=no; format=camb; write_background=no; write_thermodynamics=no;"
        "write_primordial=no; write_exotic_injection=no; write_noninjection=no; write_distortions=no;"
        "write_parameters=no; write_warnings=no"
    ),
    "overwriting": _named("overwrite_root=no"),
    "silence": {
        f"{module}_verbose": 0
        for module in (
            *("input", "background", "thermodynamics", "perturbations", "transfer", "primordial"),
            *("harmonic", "fourier", "lensing", "distortions", "output"),
        )
    },
    "misspelt": _named("omega_cmd=0.12"),
    "h twice": _named("h=0.7; H0=70"),
    "depth and midpoint": _named("tau_reio=0.05; z_reio=8"),
    "text for a number": _named("omega_b=many"),
    "a Python list": {"N_ncdm": 2, "m_ncdm": [0.02, 0.05]},
    "negative mass": _named("N_ncdm=1; m_ncdm=-0.1"),
    "a mass with no species": _named("m_ncdm=0.06"),
    "beyond the table of helium": _named("omega_b=0.06"),
    "early fluid": FLUID | _named("wa_fld=1.5"),
    "too low a depth": _named("tau_reio=0.054; DM_decay_fraction=1; DM_decay_Gamma=1e-25"),
    "lensing with no output": _named("lensing=yes"),
    "non-linear with no output": _named("non_linear=halofit"),
}
_WITH_SPECTRA = {
    "lensed": LENSED | _named("A_L=1.1; want_lcmb_full_limber=no; A_s=2e-9; modes=s; ic=ad"),
    "rescaled lensing": LENSED | _named("lcmb_rescale=0.9; lcmb_tilt=0.1; lcmb_pivot=0.2"),
    "contributions": CL
    | _named("temperature_contributions=tsw,eisw; early_late_isw_redshift=40; gauge=newtonian"),
    "perturbed recombination": CL | _named("perturbed_recombination=yes; ceff2_ur=0.3; cvis2_ur=0.3"),
    "isocurvature": CL
    | _named(
        "ic=ad,bi,cdi,nid; f_bi=0.5; n_bi=1.2; f_cdi=0.2; f_nid=0.3; n_nid=1.5; alpha_nid=0.02; c_ad_bi=0.2;"
        "n_ad_bi=0.01; c_ad_cdi=-0.2; c_bi_nid=0.1; n_bi_nid=-0.01; alpha_bi_nid=0.001"
    ),
    "isocurvature alone": CL | _named("ic=cdi; f_cdi=1"),
    "tensors": TENSORS | _named("r=0.1; n_t=-0.01; alpha_t=0; tensor_method=photons"),
    "vectors": CL | _named("modes=s,v; l_max_vectors=20; gauge=newtonian"),
    "potential": INFLATION
    | _named(
        "Pk_ini_type=inflation_V; potential=polynomial; V_0=1.25e-13; V_1=-1.12e-14; V_2=-6.95e-14; V_3=0; V_4=0"
    ),
    "ratios": INFLATION | _named("Pk_ini_type=inflation_V; R_0=2.2e-9; R_1=0.1; R_2=0.01; R_3=0; R_4=0"),
    "slow roll": INFLATION
    | _named("Pk_ini_type=inflation_V; PSR_0=2.2e-9; PSR_1=0.002; PSR_2=0.0004; PSR_3=0; PSR_4=0"),
    "expansion in inflation": INFLATION
    | _named("Pk_ini_type=inflation_H; H_0=3.7e-6; H_1=-5.8e-7; H_2=0; H_3=0; H_4=0"),
    "Hubble slow roll": INFLATION
    | _named("Pk_ini_type=inflation_H; HSR_0=2.2e-9; HSR_1=0.002; HSR_2=0.0004; HSR_3=0; HSR_4=0"),
    "end of inflation": INFLATION
    | _named(
        "Pk_ini_type=inflation_V_end; full_potential=polynomial; phi_end=0; Vparam0=0; Vparam1=0; Vparam2=1.5e-12;"
        "Vparam3=0; Vparam4=0; N_star=55; inflation_behavior=analytical"
    ),
    "end of inflation, by aH": INFLATION
    | _named("Pk_ini_type=inflation_V_end; Vparam0=0; Vparam1=0; Vparam2=1.5e-12; ln_aH_ratio=50"),
    "two scales": CL
    | _named(
        "Pk_ini_type=two_scales; ic=ad,cdi; k1=0.002; k2=0.1; P_{RR}^1=2.3e-9; P_{RR}^2=2.1e-9; P_{II}^1=1e-11;"
        "P_{II}^2=2e-11; P_{RI}^1=-1e-13; |P_{RI}^2|=1e-13"
    ),
    "axion": CL
    | _named(
        "Pk_ini_type=two_scales; ic=ad,cdi; k1=0.002; k2=0.1; P_{RR}^1=2.3e-9; P_{RR}^2=2.1e-9; P_{II}^1=1e-11;"
        "special iso=axion"
    ),
    "axion, as the .ini spells it": CL | _named("special_iso=axion"),
    "external": PK
    | {
        "Pk_ini_type": "external_Pk",
        "command": "printf '1e-8 3e-9\\n1e-7 3e-9\\n1e-3 2e-9\\n10 2e-9\\n100 1e-9\\n' #",
    }
    | {f"custom{number}": 0.0 for number in range(1, 11)},
    "counts": COUNTS
    | _named(
        "number_count_contributions=density,rsd; selection=tophat; selection_bias=1,2;"
        "selection_magnification_bias=0.1,0.2; non_diagonal=1; dNdz_selection=analytic; dNdz_evolution=analytic"
    ),
    "sigma8": PK | _named("sigma8=0.8; z_pk=0,1; primordial_P_k_max_1/Mpc=2"),
    "S8": PK | _named("S8=0.8; z_max_pk=2; primordial_P_k_max_h/Mpc=3"),
    "transfers": PK
    | _named(
        "output=mPk,mTk,vTk; extra_metric_transfer_functions=yes; nbody_gauge_transfer_functions=yes;"
        "matter_source_in_current_gauge=yes; get_perturbations_in_current_gauge=yes; k_output_values=0.01"
    ),
    "dark acoustic oscillations": PK
    | DARK
    | _named("idr_nature=free_streaming; alpha_idm_dr=0.75; beta_idr=1"),
    "halofit": COARSE
    | FLUID
    | _named(
        "output=mPk; P_k_max_h/Mpc=1; non_linear=halofit; halofit_min_k_max=3; pk_eq=yes; pk_eq_Nzlog=3"
    ),
    "hmcode 2016": PK | _named("non_linear=hmcode; hmcode_version=2016; eta_0=0.6; c_min=3; z_infinity=9"),
    "hmcode 2020": PK
    | _named(
        "non_linear=hmcode; hmcode_version=2020_baryonic_feedback; log10T_heat_hmcode=7.6; hmcode_min_k_max=3;"
        "nk_wiggle=256"
    ),
    "no wiggles": PK | _named("analytic_nowiggle=yes; numerical_nowiggle=yes"),
    "distortions": DISTORTIONS
    | COARSE
    | _named(
        "sd_only_exotic=no; sd_include_g_distortion=yes; sd_add_y=1e-7; sd_add_mu=1e-8; include_SZ_effect=yes;"
        "sd_reio_type=Nozawa_2005"
    ),
    "detector": DISTORTIONS
    | COARSE
    | _named("sd_branching_approx=exact; sd_PCA_size=2; sd_detector_name=PIXIE"),
    "detector of no name": DISTORTIONS
    | _named(
        "sd_branching_approx=exact; sd_detector_file=absent.dat; sd_detector_nu_min=30; sd_detector_nu_max=900;"
        "sd_detector_nu_delta=15; sd_detector_bin_number=58; sd_detector_delta_Ic=5"
    ),
}
WITHOUT_SPECTRA = {title: _typed(settings) for title, settings in _WITHOUT_SPECTRA.items()}
WITH_SPECTRA = {title: _typed(settings) for title, settings in _WITH_SPECTRA.items()}

PROPERTIES = [name for name, each in vars(classy.Class).items() if isinstance(each, property)]
_QUESTIONS = {
    "short step": lambda cosmo: has_short_step(cosmo),
    "derived": lambda cosmo: cosmo.get_current_derived_parameters(
        ["H0", "Omega_m", "YHe", "100*theta_s", "z_d"]
    ),
    "distances": lambda cosmo: [cosmo.Hubble(1.0), cosmo.angular_distance(1.0)],
    "x_e": lambda cosmo: cosmo.ionization_fraction(np.array([0.0, 3.0, 7.5, 100.0])),
    "raw_cl": lambda cosmo: cosmo.raw_cl(30),
    "lensed_cl": lambda cosmo: cosmo.lensed_cl(30),
    "density_cl": lambda cosmo: cosmo.density_cl(10)["dd"],
    "pk": lambda cosmo: cosmo.pk(0.1, 0.0),
    "mu_sd": lambda cosmo: cosmo.get_derived_parameter("mu_sd"),
}
# How closely eor-gp's own tanh, which CLASS gets as a table, follows CLASS's. All else is held to 1e-4.
_TANH_TOLERANCES = {"tau_reio": 2e-3, "z_reio": 2e-3, "x_e": 2e-2, "raw_cl": 1e-2, "lensed_cl": 1e-2}
# Where round-off gives stock CLASS a multipole step of 39, the patch keeps 40 (docs/class-patch.md).
STEP_TOLERANCE = 2e-3


def has_short_step(cosmo):
    return 1 - 1e-12 < cosmo.th.angular_rescaling < 1


def _unequal(ours, stock, with_model, **special):
    """{question: (ours, stock's)} where they differ by more than the question's tolerance, unless that is None."""
    tolerances = dict.fromkeys(stock, 1e-4 if with_model else 1e-9)
    if stock["short step"]:
        tolerances |= dict.fromkeys(("raw_cl", "lensed_cl", "density_cl"), STEP_TOLERANCE)
    tolerances |= (_TANH_TOLERANCES if with_model else {}) | special | {"short step": None}
    compared = [name for name in stock if tolerances[name] is not None]
    return {
        name: (ours[name], stock[name])
        for name in compared
        if not agree(ours[name], stock[name], tolerances[name])
    }


def _outcome(question, *arguments):
    """The answer, or the name of CLASS's error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return question(*arguments)
    except (classy.CosmoError, eor_gp.CosmoSevereError, eor_gp.CosmoComputationError) as error:
        return type(error).__name__


def answers(kind, settings):
    """What a `Class` gives for every property and some methods, or only the error that it raises."""
    cosmo = kind()
    cosmo.set(settings)
    rejection = _outcome(cosmo.compute) or _outcome(lambda: cosmo.compute(["thermodynamics"]) or cosmo.age)
    if isinstance(rejection, str):
        return {"rejection": rejection}
    found = {name: _outcome(getattr, cosmo, name) for name in PROPERTIES}
    return found | {name: _outcome(question, cosmo) for name, question in _QUESTIONS.items()}


def agree(ours, stock, tolerance):
    """Whether two answers are the same, to a share of the largest value in each array."""
    if isinstance(ours, str) or isinstance(stock, str) or stock is None:
        return type(ours) is type(stock) and ours == stock
    if isinstance(stock, dict):
        return ours.keys() == stock.keys() and all(agree(ours[key], stock[key], tolerance) for key in stock)
    scale = np.nanmax(np.abs(stock), initial=0)
    return np.shape(ours) == np.shape(stock) and np.allclose(
        ours, stock, 0, tolerance * scale, equal_nan=True
    )


def class_differences(settings, with_model):
    """What `eor_gp.Class` answers otherwise than stock classy, as {question: (ours, stock's)}, and if stock rejects.

    `with_model` adds reio_model = 'tanh', and gives stock classy the fiducial values that come with it.
    """
    extra = {}
    fiducial = {}
    if with_model:
        with suppress(eor_gp.InputError):  # a parameter is given twice
            fiducial = {name: FIDUCIAL[name] for name in left_out(settings)}
        is_tanh = settings.get("reio_parametrization", "reio_camb") == "reio_camb"
        extra = {"reio_model": "tanh"} if is_tanh else {"reio_weighting": "equal"}
    stock = answers(classy.Class, settings | fiducial)
    if fiducial and "rejection" in stock:  # which eor-gp's defaults must not be the cause of
        stock = answers(classy.Class, settings)
    ours = answers(eor_gp.Class, settings | extra)
    rejected = "rejection" in stock
    if rejected or "rejection" in ours:
        same = ours == stock or (with_model and ours.keys() == stock.keys())
        return ({} if same else {"rejection": (ours.get("rejection"), stock.get("rejection"))}), rejected

    if settings.get("reio_parametrization") in ("reio_inter", "reio_many_tanh", "reio_bins_tanh"):
        # The patch measures these two, where stock CLASS cuts tau short and leaves z_reio at its default.
        return _unequal(ours, stock, with_model, tau_reio=2e-3, z_reio=None), False
    return _unequal(ours, stock, with_model), False


# Cobaya

_PRODUCTS = {"Hubble": {"z": [1.0]}, "angular_diameter_distance": {"z": [1.0]}, "rdrag": None}


def cobaya_differences(with_model, **choices):
    """The same for one of Cobaya's preset inputs, at its reference point. A probe takes its likelihoods' place.

    Returns None if Cobaya has no such preset for classy.
    """
    from cobaya.cosmo_input import create_input
    from cobaya.log import LoggedError
    from cobaya.model import get_model

    info = create_input(**choices)
    if isinstance(info, str):
        return None
    requires = _PRODUCTS | {"Cl": dict.fromkeys(("tt", "ee", "pp"), 40)}
    probe = {"probe": {"external": lambda _self: 0.0, "requires": requires}}
    options = info["theory"]["classy"] or {}
    settings = options.get("extra_args", {}) | COARSE | {"delta_l_max": 40}
    if "r" in info["params"]:
        settings["l_max_tensors"] = 40
    params = {name: each for name, each in info["params"].items() if not name.startswith("chi2")}

    def evaluated(theory, extra):
        theories = {theory: options | {"extra_args": settings | extra}}
        try:
            model = get_model(deepcopy({"theory": theories, "likelihood": probe, "params": params}), debug=50)
        except LoggedError:
            return {"rejection": "refused"}
        point = model.prior.reference(random_state=np.random.default_rng(0))
        loglikes, derived = model.loglikes(point, as_dict=True)
        if not np.isfinite(loglikes["probe"]):
            return {"rejection": "-inf"}
        provider = model.provider
        products = {"Hubble": provider.get_Hubble(1.0), "lensed_cl": provider.get_Cl()}
        return derived | products | {"short step": has_short_step(model.theory[theory].classy)}

    stock = evaluated("classy", {})
    ours = evaluated("eor_gp.adapters.cobaya.eor_class", {"reio_model": "tanh"} if with_model else {})
    rejections = (ours.get("rejection"), stock.get("rejection"))
    if any(rejections):
        same = len(set(rejections)) == 1 or (with_model and all(rejections))  # a model is checked at set-up
        return ({} if same else {"rejection": rejections}), "rejection" in stock
    return _unequal(ours, stock, with_model), False
