"""Remake data/cmb/ from the published files: `python benchmarks/cmb_data.py SOURCES`.

SOURCES has one folder for each set, under the names used below. NOTICE says where each comes from.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.storage import write_arrays
from eor_gp.datasets.cosmology import FOLDER

PLANCK_SPECTRA = "Planck 2018 V arXiv:1907.12875"
CANDL = "Balkenhol+2024 arXiv:2401.13433"
LENSING_REFERENCES = {"pr3": "Planck 2018 VIII arXiv:1807.06210", "pr4": "Carron+2022 arXiv:2206.07773"}


def write(name: str, kind: formats.FileKind, references: Sequence[str], **arrays: object) -> None:
    """Write one shipped set."""
    write_arrays(FOLDER / f"{name}.npz", kind, arrays, {"references": references}, compressed=True)


def write_bands(
    name: str,
    references: Sequence[str],
    *,
    values: Array,
    covariance: Array,
    windows: Mapping[str, Array],
    first_bands: Sequence[int] = (),
    offset: Array | float = 0.0,
) -> None:
    """Write band powers in single precision. Each window is on C_l from l = 0, and by default on every band."""
    trimmed = {}
    for spectrum, weights in windows.items():
        last_ell = np.flatnonzero(weights.any(axis=0))[-1]
        trimmed[spectrum] = weights[:, : last_ell + 1].astype(np.float32)
    write(
        name,
        formats.BAND_POWERS,
        references,
        values=values,
        lower_covariance=np.tril(covariance).astype(np.float32),
        offset=np.zeros(len(values)) + offset,
        spectra=list(windows),
        first_bands=first_bands or [0] * len(windows),
        **trimmed,
    )


def on_cl(weights: Array, ell: Array, spectrum: str) -> Array:
    """(bands, ell) weights of D_l, or of [L (L + 1)]^2 C_L / 2 pi for pp, as weights of C_l from l = 0."""
    power = 2 if spectrum == "pp" else 1
    padded = np.zeros((len(weights), int(ell.max()) + 1))
    padded[:, ell.astype(int)] = weights * (ell * (ell + 1.0)) ** power / (2 * np.pi)
    return padded


def low_l(sources: Path) -> None:
    """Planck's tables for EE, and the log-normal bands of TT."""
    tables = {
        "simall": ("prob_table.txt", PLANCK_SPECTRA),
        "sroll2": ("sroll2_prob_table.txt", "Pagano+2020 A&A 635,A99"),
    }
    for name, (file, reference) in tables.items():
        loglike = np.loadtxt(sources / "planck_lowl_ee" / file, dtype=np.float32)
        write(name, formats.LIKELIHOOD_TABLE, [reference], loglike=loglike, cell=1e-4)

    first, last, mu, sigma = np.loadtxt(sources / "planck_lowl_tt/lognormal_fit_2bins_TT.txt").T
    ell = np.arange(2, 30)
    in_band = (ell >= first[:, None]) & (ell <= last[:, None])
    write_bands(
        "commander_lognormal",
        [PLANCK_SPECTRA, "Prince & Dunkley 2022 arXiv:2104.05715"],
        values=np.exp(mu - sigma**2),
        covariance=np.diag(sigma**2),
        windows={"tt": on_cl(in_band / in_band.sum(axis=1, keepdims=True), ell, "tt")},
    )


def plik_lite(folder: Path) -> None:
    """Planck's TT, TE and EE from l = 30."""
    counts = {"tt": 215, "te": 199, "ee": 199}
    values = np.loadtxt(folder / "cl_cmb_plik_v22.dat")[:, 1]
    record = np.fromfile(folder / "c_matrix_plik_v22.dat", dtype="<f8", count=len(values) ** 2, offset=4)
    first = 30 + np.loadtxt(folder / "blmin.dat")[: counts["tt"], None]
    last = 30 + np.loadtxt(folder / "blmax.dat")[: counts["tt"], None]
    weights = np.append(np.zeros(30), np.loadtxt(folder / "bweight.dat"))
    ell = np.arange(len(weights))
    window = weights * ((ell >= first) & (ell <= last))
    write_bands(
        "plik_lite",
        [PLANCK_SPECTRA],
        values=values,
        covariance=record.reshape(len(values), -1),
        windows={spectrum: window[:count] for spectrum, count in counts.items()},
        first_bands=[0, counts["tt"], counts["tt"] + counts["te"]],
    )


def planck_lensing(folder: Path, release: str, *, marginalized: bool) -> None:
    """One of Planck's lensing sets. The bands' windows and their linear corrections are summed."""
    (bandpowers,) = folder.glob("*_bandpowers.dat")
    stem = str(bandpowers).removesuffix("_bandpowers.dat")
    own_stem = f"{stem}_CMBmarged" if marginalized else stem
    corrected = ("pp",) if marginalized else ("tt", "ee", "te", "pp")
    values = np.loadtxt(bandpowers)[:, 4]
    ell = np.arange(2501)
    weights = {spectrum: np.zeros((len(values), len(ell))) for spectrum in corrected}
    for band in range(len(values)):
        for prefix, spectra in ((stem, ("pp",)), (f"{own_stem}_lens_delta", corrected)):
            multipoles, *columns = np.loadtxt(f"{prefix}_window/window{band + 1}.dat").T
            for spectrum, column in zip(spectra, columns, strict=True):
                weights[spectrum][band, multipoles.astype(int)] += column
    write_bands(
        f"lensing_{release}_marginalized" if marginalized else f"lensing_{release}",
        [LENSING_REFERENCES[release]],
        values=values,
        covariance=np.loadtxt(f"{own_stem}_cov.dat"),
        windows={spectrum: on_cl(each, ell, spectrum) for spectrum, each in weights.items()},
        offset=-np.loadtxt(f"{own_stem}_lensing_fiducial_correction.dat")[:, 1],
    )


def act_spectra(folder: Path) -> None:
    """ACT's TT, TE and EE."""
    windows = np.load(folder / "windows.npz")
    write_bands(
        "act_dr6",
        [
            "Naess+2025 arXiv:2503.14451",
            "Louis+2025 arXiv:2503.14452",
            "Calabrese+2025 arXiv:2503.14454",
            CANDL,
        ],
        values=np.loadtxt(folder / "ACT_DR6_CMB_only_bdp.txt"),
        covariance=np.loadtxt(folder / "ACT_DR6_CMB_only_cov.txt"),
        windows={name: on_cl(windows[name.upper()], windows["ell"], name) for name in ("tt", "te", "ee")},
        first_bands=[0, 45, 90],
    )


def act_lensing(folder: Path) -> None:
    """ACT's lensing, from the sums of its window and of its linear corrections."""
    summed = np.load(folder / "act_dr6_lensing.npz")
    weights = {name: summed[name.upper()] for name in ("tt", "te", "ee", "bb")}
    weights["pp"] = summed["kk"] * 2 * np.pi / 4
    hartlap = 780 / 791  # for ten bands and 792 simulations
    write_bands(
        "act_dr6_lensing",
        ["Qu+2024 arXiv:2304.05202", "Madhavacheril+2024 arXiv:2304.05203", CANDL],
        values=summed["data"],
        covariance=summed["cov"] / hartlap,
        windows={name: on_cl(each, summed["ell"], name) for name, each in weights.items()},
        offset=summed["offset"],
    )


def distances(sources: Path) -> None:
    """DESI's BAO and the Union3 supernovae."""
    stem = sources / "desi_dr2_bao/desi_gaussian_bao_ALL_GCcomb"
    z, values, quantities = np.loadtxt(f"{stem}_mean.txt", dtype=str, skiprows=1).T
    write(
        "desi_dr2",
        formats.DISTANCES,
        ["DESI 2025 arXiv:2503.14738", "DESI 2025 arXiv:2503.14739"],
        z=z.astype(float),
        quantities=quantities,
        values=values.astype(float),
        covariance=np.loadtxt(f"{stem}_cov.txt"),
    )
    z, moduli = np.loadtxt(sources / "union3/lcparam_full.txt", usecols=(1, 4)).T
    write(
        "union3",
        formats.DISTANCES,
        ["Rubin+2023 arXiv:2311.12098"],
        z=z,
        quantities=["modulus"] * len(z),
        values=moduli,
        covariance=np.loadtxt(sources / "union3/mag_covmat.txt", skiprows=1).reshape(len(z), -1),
    )


def main(sources: Path) -> None:
    """Write every set."""
    low_l(sources)
    plik_lite(sources / "planck_plik_lite")
    for release in LENSING_REFERENCES:
        planck_lensing(sources / f"planck_lensing_{release}", release, marginalized=False)
        planck_lensing(sources / f"planck_lensing_{release}", release, marginalized=True)
    act_spectra(sources / "act_dr6_lite")
    act_lensing(sources / "act_dr6_lensing")
    distances(sources)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
