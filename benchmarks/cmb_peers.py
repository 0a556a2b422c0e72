"""Chi-square of the real cosmological data beside Cobaya's and candl's: `python benchmarks/cmb_peers.py SOURCES`.

SOURCES is as for cmb_data.py. All codes get the same spectra and distances, from CAMB at ten random
cosmologies and calibrations. It needs candl-like 1.8.2, the last version that holds ACT's data.
"""

import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import candl
import candl.data
import numpy as np
from cobaya.component import get_component_class
from cobaya.model import get_model

from eor_gp import Theory
from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import Z_NODES, Background
from eor_gp.likelihoods.registry import build_likelihood, find_likelihood
from eor_gp.theory.spectra import AngularSpectra, Spectra

POINTS = 10
L_MAX = 8501  # that of candl's windows
MEANS_AND_WIDTHS = {
    "ombh2": (0.02237, 0.00015),
    "omch2": (0.12, 0.0012),
    "H0": (67.4, 0.5),
    "As": (2.1e-9, 3e-11),
    "ns": (0.965, 0.004),
    "tau": (0.06, 0.01),
    "A_planck": (1.0, 0.0025),
}
OURS = {
    "simall": ("eor_planck_lowl_ee", {"interpolate": False}),
    "sroll2": ("eor_planck_lowl_ee", {"interpolate": False}),
    "plik_lite": ("eor_planck_highl", {}),
    "pr3": ("eor_planck_lensing", {}),
    "pr4": ("eor_planck_lensing", {}),
    "desi_dr2": ("eor_bao", {}),
    "union3": ("eor_sn", {}),
    "act_dr6": ("eor_act", {}),
    "act_dr6_lensing": ("eor_act_lensing", {}),
}


@dataclass
class FromCamb:
    """A solver that gives what CAMB computed for Cobaya's last point."""

    provider: Any
    is_exact = False

    def background(self, *_: Any) -> Background:
        """CAMB's H(z). The likelihoods read nothing else of a background but that it is flat."""
        hubble = self.provider.get_CAMBdata().hubble_parameter(Z_NODES)
        return replace(Theory({}).predict().background, ln_hubble=np.log(hubble)[None])

    def spectra(self, _: Any) -> Spectra:
        """CAMB's lensed spectra and sound horizon."""
        cl = {name: each[None] for name, each in self.provider.get_Cl().items()}
        return Spectra(AngularSpectra(cl), {"rs_d": np.array([self.provider.get_param("rdrag")])})


def cobaya_model(sources: Path, packages: Path) -> Any:
    """Cobaya's own likelihoods of these files, under the names of our data sets."""
    classes = {
        "simall": ("planck_2018_lowl.EE", "planck_lowl_ee", ""),
        "sroll2": ("planck_2018_lowl.EE_sroll2", "planck_lowl_ee", ""),
        "plik_lite": ("planck_2018_highl_plik.TTTEEE_lite_native", "planck_plik_lite", ""),
        "pr3": ("planck_2018_lensing.native", "planck_lensing_pr3", "lensing/2018"),
        "desi_dr2": ("bao.desi_dr2", "desi_dr2_bao", "desi_bao_dr2"),
        "union3": ("sn.union3", "union3", "Union3"),
    }
    likelihoods: dict[str, Any] = {}
    for dataset, (name, source, subfolder) in classes.items():  # laid out as by cobaya-install
        kind = get_component_class(name, kind="likelihood")
        installed = Path(kind.get_path(str(packages)))
        shutil.copytree(sources / source, installed / subfolder, copy_function=shutil.copyfile)
        (installed / "version.dat").write_text(kind.get_install_options().get("github_release", ""))
        likelihoods[dataset] = {"class": name}
    pr4 = min((sources / "planck_lensing_pr4").glob("*.dataset"))
    likelihoods["pr4"] = likelihoods["pr3"] | {"dataset_file": str(pr4)}
    info = {
        "theory": {"camb": {"extra_args": {"lens_potential_accuracy": 1}}},
        "likelihood": likelihoods,
        "params": {
            name: {"prior": {"min": 0, "max": 2 * mean}} for name, (mean, _) in MEANS_AND_WIDTHS.items()
        },
    }
    model = get_model(info, packages_path=str(packages), stop_at_error=True)
    model.add_requirements({"Cl": dict.fromkeys(("tt", "te", "ee", "bb", "pp"), L_MAX), "CAMBdata": None})
    return model


def candl_loglike(likelihood: Any, provider: Any, nuisance: dict[str, Array]) -> float:
    """ln L of one of candl's likelihoods, without its priors."""
    power = provider.get_Cl(ell_factor=True)
    power["kk"] = power["pp"] * np.pi / 2
    spectra = {name if name in ("kk", "pp") else name.upper(): each for name, each in power.items()}
    parameters = {
        "Dl": {name: each[2 : likelihood.ell_max + 1] for name, each in spectra.items()},
        "A_act": nuisance["A_planck"][0],
        "P_act": nuisance["P_act"][0],
    }
    return float(likelihood.log_like(parameters))


def main(sources: Path, packages: Path) -> None:
    """Print each set's range of chi-square, and its largest difference from the peer's."""
    model = cobaya_model(sources, packages)
    of_candl = {
        "act_dr6": candl.Like(candl.data.ACT_DR6_TTTEEE, feedback=False),
        "act_dr6_lensing": candl.LensLike(candl.data.ACT_DR6_Lens_and_CMB, feedback=False),
    }
    for likelihood in of_candl.values():
        likelihood.priors = []
    ours = {
        dataset: build_likelihood(find_likelihood(name), {"dataset": dataset, **options})
        for dataset, (name, options) in OURS.items()
    }

    rng = np.random.default_rng(0)
    pairs: dict[str, list[tuple[float, float]]] = {dataset: [] for dataset in ours}
    for _ in range(POINTS):
        point = {name: rng.normal(*each) for name, each in MEANS_AND_WIDTHS.items()}
        nuisance = {"A_planck": np.array([point["A_planck"]]), "P_act": rng.normal(1, 0.003, 1)}
        peers = model.loglikes(point, as_dict=True, return_derived=False)
        peers |= {name: candl_loglike(each, model.provider, nuisance) for name, each in of_candl.items()}
        for dataset, likelihood in ours.items():
            theory = Theory(
                {"N_ncdm": 0, "T_cmb": 2.7255}, needs=likelihood.needs, solver=FromCamb(model.provider)
            )
            pairs[dataset].append((likelihood.loglike(theory.predict(), nuisance)[0], peers[dataset]))

    for dataset, loglikes in pairs.items():
        chi2, peer = -2 * np.transpose(loglikes)
        print(f"{dataset:16} {chi2.min():8.2f} to {chi2.max():8.2f}, within {np.abs(chi2 - peer).max():.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
