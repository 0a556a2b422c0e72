"""`eor-gp simulate`: one density field, ionized by one or many source models."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within, suggest
from eor_gp.base.folders import output_folder
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.base.parallel import (
    SERIAL,
    available_cores,
    open_parallel,
)
from eor_gp.base.progress import progress
from eor_gp.base.storage import Arrays, atomic, write_json
from eor_gp.figures.simulation import draw_simulation
from eor_gp.reionization.emulator.spectra import BinnedSpectra
from eor_gp.sims.box import cubes
from eor_gp.sims.simulation import MIN_CELLS, REDSHIFTS, Box, Density, Realization, require_resolved

Cube = str | Path | ArrayLike
SPECTRA = ("eisenstein-hu", "class")
MAX_MODELS, MAX_THREADS = 1000, 1024


def class_spectrum(cosmology: LinearCosmology) -> tuple[Array, Array]:
    """k in h/Mpc, and CLASS's linear P(k) at z = 0 without massive neutrinos, in an arbitrary unit."""
    import classy_reio

    c, k, engine = cosmology, np.geomspace(1e-3, 30, 600), classy_reio.Class()
    settings = {"Omega_b": c.Omega_b, "Omega_cdm": c.Omega_m - c.Omega_b, "h": c.h, "n_s": c.n_s}
    engine.set(
        settings | {"output": "mPk", "P_k_max_h/Mpc": 1.1 * k[-1], "reio_parametrization": "reio_none"}
    )
    if c.w0 != -1:
        engine.set({"Omega_Lambda": 0, "w0_fld": c.w0})
    try:
        engine.compute()
        return k, np.ravel(engine.get_pk_all(k * c.h, 0.0, pk_output="linear"))
    except (classy_reio.CosmoComputationError, classy_reio.CosmoSevereError) as error:
        raise InputError(
            f"CLASS fails for this cosmology: {error.message.split('=>')[-1].strip()}"
        ) from error
    finally:
        engine.struct_cleanup()


def _opened(cube: Cube, role: str) -> tuple[ArrayLike, str]:
    return (cubes.read_cube(cube), str(cube)) if isinstance(cube, str | Path) else (cube, role)


def _own_density(cube: Cube) -> Array:
    values, name = _opened(cube, "density")
    delta = cubes.checked_density(values, name)
    if len(delta) < MIN_CELLS:
        raise InputError(f"{name} has {len(delta)} cells a side. Spectra need at least {MIN_CELLS}.")
    if abs(mean := delta.mean(dtype=float)) > 0.01:
        raise InputError(
            f"{name} has mean {mean:.3g}, but the density contrast of a periodic box has mean 0."
        )
    return delta


def _listed(name: str, values: float | Sequence[float], low: float, high: float) -> list[float]:
    listed = np.ravel(values).astype(float).tolist()
    for value in listed:
        require_within(name, value, low, high)
    return listed


def _zeta_for(Q_HI: float, mean_fcoll: float) -> float:
    if cubes.MAX_ZETA * mean_fcoll < 1 - Q_HI:
        raise InputError(
            f"The mean collapsed fraction, {mean_fcoll:.2g}, is too small to reach Q_HI = {Q_HI:g}."
        )
    # Rounding must not leave a trace of gas in a box that is meant to be ionized.
    return (1 - Q_HI if Q_HI else 1.000001) / max(mean_fcoll, 1e-300)


def _save_cube(path: Path, cube: Array) -> None:
    with atomic(path) as scratch:
        np.save(scratch, cube)


def _ionize(
    density: Callable[[], Density],
    sources: Array | float,
    knob: str,
    value: float,
    saved: tuple[Path, str] | None,
) -> Arrays:
    """One model's spectra, and the first plane of its cubes. `sources` is a cube, or log10_Mmin."""
    field = density()
    fcoll = sources if isinstance(sources, np.ndarray) else field.collapsed_fraction(sources)
    mean = field.mass_mean(fcoll)
    zeta = value if knob == "zeta" else _zeta_for(value, mean)
    x_hii = field.ionize(fcoll, zeta)
    if saved:
        folder, tag = saved
        for name, cube in {"fcoll": fcoll, "x_HII": x_hii, "Tb": field.brightness_temperature(x_hii)}.items():
            _save_cube(folder / f"{name}{tag}.npy", cube)
    planes = [field.delta[0], fcoll[0], x_hii[0]]
    return {"zeta": zeta, "fcoll": mean, "planes": planes, **vars(field.measure(x_hii))}


def simulate(
    output: str | Path,
    *,
    zeta: float | Sequence[float] | None = None,
    Q_HI: float | Sequence[float] | None = None,
    log10_Mmin: float | Sequence[float] | None = None,
    z: float = 7.0,
    seed: int = 1,
    box: float | None = None,
    cells: int | None = None,
    particles: int | None = None,
    fixed: bool = False,
    paired: bool = False,
    spectrum: str = "eisenstein-hu",
    density: Cube | None = None,
    sources: Cube | None = None,
    save_cubes: bool = False,
    threads: int | None = None,
    **cosmology: float,
) -> dict[str, Any]:
    """Simulate every pair of log10_Mmin and zeta (or Q_HI) on one density field, and return the summary.

    The defaults are the fiducial model and box of Maity (2025); `cosmology` takes the fields of
    `LinearCosmology`. `density` and `sources` replace the simulated contrast and collapsed fraction.
    Calling again resumes.
    """
    for name in cosmology.keys() - vars(LinearCosmology()).keys():
        raise InputError(f"There is no parameter {name!r}. {suggest(name, vars(LinearCosmology()))}")
    universe, threads = LinearCosmology(**cosmology), available_cores() if threads is None else threads
    require_within("z", z, *REDSHIFTS)
    require_within("The seed", seed, 0, 2**63)
    require_within("The number of threads", threads, 1, MAX_THREADS)
    if (spectrum := spectrum.lower()) not in SPECTRA:
        raise InputError(f"There is no linear spectrum {spectrum!r}. {suggest(spectrum, SPECTRA)}")
    if zeta is not None and Q_HI is not None:
        raise InputError("Give either zeta or Q_HI: each fixes the other.")
    if sources is not None and (density is None or log10_Mmin is not None):
        raise InputError("A source cube needs the density cube that it belongs to, and replaces log10_Mmin.")

    job: dict[str, Any] = {"command": "simulate", "z": z, **asdict(universe), "spectrum": spectrum}
    own_fcoll = None
    if density is None:
        cells = Box.cells if cells is None else cells
        grid = Box(Box.size if box is None else box, cells, 2 * cells if particles is None else particles)
        grid.require_memory()
        job |= {"particles": grid.particles, "seed": seed, "fixed": fixed, "paired": paired}
    else:
        if box is None:
            raise InputError("A density cube does not say how wide it is. Give the box's size in Mpc/h.")
        if cells is not None or particles is not None or fixed or paired:
            raise InputError("A density cube replaces the options cells, particles, fixed and paired.")
        delta = _own_density(density)
        grid, job["density"] = Box(box, len(delta), len(delta)), hashlib.sha256(delta.data).hexdigest()
        if sources is not None:
            values, name = _opened(sources, "sources")
            own_fcoll = cubes.checked_sources(values, delta, name)
            job["sources"] = hashlib.sha256(own_fcoll.data).hexdigest()

    masses: list[Any] = [None]
    if own_fcoll is None:
        masses = np.ravel(9.0 if log10_Mmin is None else log10_Mmin).astype(float).tolist()
        for mass in masses:
            require_resolved(universe, grid.cell, mass)
    if Q_HI is None:
        knob, values = "zeta", _listed("zeta", 15.0 if zeta is None else zeta, 0, cubes.MAX_ZETA)
    else:
        knob, values = "Q_HI", _listed("Q_HI", Q_HI, 0, 1)
    models = list(product(masses, values))
    require_within("The number of source models", len(models), 1, MAX_MODELS)
    job |= {"box": grid.size, "cells": grid.cells, "log10_Mmin": masses, knob: values}

    folder = Path(output)

    @cache
    def field() -> Density:
        linear = LinearSpectrum(universe, class_spectrum(universe) if spectrum == "class" else None)
        if density is None:
            return Realization(linear, grid, seed, fixed=fixed, threads=threads).density(z, paired=paired)
        return Density(delta, grid.size, float(z), linear, threads)

    tags = [f"_{number}" * (len(models) > 1) for number in range(1, len(models) + 1)]
    with output_folder(folder, job) as parts:
        found = []
        with progress("Simulating", len(models)) as report:
            for tag, (mass, value) in zip(tags, models, strict=True):
                work = partial(
                    _ionize,
                    field,
                    mass if own_fcoll is None else own_fcoll,
                    knob,
                    value,
                    (folder, tag) if save_cubes else None,
                )
                path = parts / f"{'cubes' if save_cubes else 'model'}{tag}.npz"
                found.append(SERIAL.resumable_map(work, {path: ()})[path])
                report(len(found))
        if save_cubes:
            _save_cube(folder / "delta.npy", field().delta)
        jobs = {
            parts / f"figure{tag}.npz": (folder / f"simulation{tag}", grid.size, z, mass, each)
            for tag, (mass, _), each in zip(tags, models, found, strict=True)
        }
        with open_parallel(min(threads, 1 + len(jobs) // 3)) as parallel:
            parallel.resumable_map(draw_simulation, jobs, label="Drawing figures")
        results = [
            {
                "zeta": float(each["zeta"]),
                "log10_Mmin": mass,
                "fcoll": float(each["fcoll"]),
                **BinnedSpectra.from_arrays(each).summary(),
            }
            for (mass, _), each in zip(models, found, strict=True)
        ]
        summary = {**results[0], "models": results, "settings": job}
        write_json(folder / "summary.json", formats.SIMULATION_SUMMARY, summary)
    return summary
