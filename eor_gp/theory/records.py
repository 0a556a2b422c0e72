"""A run of CLASS as plain arrays, which can be stored, sent between processes and interpolated."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, Z_NODES, Background

from .class_run import class_derived
from .power import MatterPower, redshifts, wavenumbers
from .request import ClassRequest
from .spectra import AngularSpectra, Spectra

# Always "background" and "derived"; if they were requested, "power" and each C_l by its name.
Record = dict[str, Array]
_TODAY = ("h", "omega_b", "omega_m", "Y_He", "Omega_k")  # the start of a background's row. ln H follows.


def muK_unit(name: str, T_cmb: float) -> float:
    """The factor that takes CLASS's dimensionless spectrum `name` to the unit of `Spectra.cl`."""
    temperature_fields = 2 - name.count("p")
    return (1e6 * T_cmb) ** temperature_fields


def background_row(engine: Any) -> Array:
    """The background of a computed classy object, as one row of numbers. It is NaN if `engine` is None."""
    if engine is None:
        return np.full(len(_TODAY) + len(Z_NODES), np.nan)
    today = {
        "h": engine.h(),
        "omega_b": engine.omega_b(),
        "omega_m": engine.Omega_m() * engine.h() ** 2,
        "Y_He": engine.th.YHe,
        "Omega_k": engine.ba.Omega0_k,
    }
    ln_hubble = np.log(C_KM_S * engine.Hubble(Z_NODES))
    return np.append([today[name] for name in _TODAY], ln_hubble)


def as_background(rows: Array) -> Background:
    """The `Background` of (samples, columns) rows, each from `background_row`."""
    today = dict(zip(_TODAY, rows[:, : len(_TODAY)].T.copy(), strict=True))
    return Background(**today, ln_hubble=rows[:, len(_TODAY) :].copy())


def record(engine: Any, request: ClassRequest) -> Record:
    """What `request` calls for, from a computed classy object. All is NaN if `engine` is None."""
    if engine is None:
        return _failed_record(request)
    derived = [class_derived(engine, name) for name in request.derived]
    found = {"background": background_row(engine), "derived": np.array(derived, dtype=float)}
    if request.l_max:
        cl = engine.lensed_cl(request.l_max)
        found |= {name: cl[name] * muK_unit(name, engine.T_cmb()) for name in request.cl_names}
    if request.k_max:
        k = wavenumbers(request.k_max)
        z = redshifts(request.power_z_max)
        found["power"] = np.log(engine.get_pk_all(k, z, nonlinear=False, cdmbar=True))
    return found


def _failed_record(request: ClassRequest) -> Record:
    found = {"background": background_row(None), "derived": np.full(len(request.derived), np.nan)}
    for name in request.cl_names:
        found[name] = np.full(request.l_max + 1, np.nan)
    if request.k_max:
        shape = (len(redshifts(request.power_z_max)), len(wavenumbers(request.k_max)))
        found["power"] = np.full(shape, np.nan)
    return found


def stacked(records: Sequence[Record]) -> Record:
    """Records of one request as one record, whose arrays have a leading sample axis."""
    return {name: np.array([each[name] for each in records]) for name in records[0]}


def as_spectra(batch: Record, request: ClassRequest) -> Spectra:
    """The `Spectra` of stacked records."""
    return Spectra(
        cl=AngularSpectra({name: batch[name] for name in request.cl_names}),
        derived=dict(zip(request.derived, batch["derived"].T, strict=True)),
        matter=MatterPower(batch["power"], request.power_z_max) if request.k_max else None,
    )
