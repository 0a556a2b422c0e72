"""Commands of the simulation and its emulator."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import eor_gp
from eor_gp.base.errors import InputError
from eor_gp.reports.summary import aligned

from .app import Json, Mpi, Output, Seed, Workers, app, given

Redshift = Annotated[float | None, Option("--z", help="Redshift. Default: 7.")]
OmegaM = Annotated[float | None, Option("--omega-m", help="Omega_m. Default: 0.308.")]
OmegaB = Annotated[float | None, Option("--omega-b", help="Omega_b. Default: 0.0482.")]
Hubble = Annotated[float | None, Option("--h", help="H_0 / (100 km/s/Mpc). Default: 0.678.")]
Sigma8 = Annotated[float | None, Option("--sigma8", "--sigma-8", help="At z = 0. Default: 0.829.")]
Tilt = Annotated[float | None, Option("--n-s", "--ns", help="Spectral index. Default: 0.961.")]
W0 = Annotated[float | None, Option("--w0", help="Dark energy's equation of state. Default: -1.")]
Size = Annotated[float | None, Option("--box", help="Side of the box in Mpc/h. Default: 256.")]
Cells = Annotated[int | None, Option(help="Cells a side. Default: 128.")]
Particles = Annotated[int | None, Option(help="Particles a side. Default: twice the cells.")]
ZETA = "Ionizing efficiency. Default: 15."
NEUTRAL = "Mass-weighted neutral fraction, instead of zeta."
MASS = "log10 of the lightest halo's mass in Msun. Default: 9."


def _observables(result: Mapping[str, Any]) -> str:
    errors, names = result.get("errors"), ("delta2_21", "delta2_cross", "bias2")
    rows = [("k [h/Mpc]", "delta2_21 [mK^2]", "delta2_cross", "bias2")]
    for i, k in enumerate(result["k"]):
        cells = (
            f"{result[name][i]:.4g}" + (f" +- {errors[name][i]:.2g}" if errors else "") for name in names
        )
        rows.append((f"{k:.3f}", *cells))  # type: ignore[arg-type]
    mass = result.get("log10_Mmin")
    title = f"zeta = {result['zeta']:.4g}" + ("" if mass is None else f", log10_Mmin = {mass:g}")
    state = f"Q_HI = {result['Q_HI']:.4f} by mass, {result['Q_HI_volume']:.4f} by volume"
    return f"{title}: {state}\n{aligned(rows)}"


def _numbers(option: str, texts: list[str] | None) -> list[float] | None:
    """The values of an option that may be repeated, or hold a list with commas."""
    try:
        return [float(part) for text in texts for part in text.split(",")] if texts else None
    except ValueError as error:
        raise InputError(f"{option} takes numbers, as in {option} 1.5,2.5: {error}.") from None


@app.command()
def simulate(
    output: Output,
    zeta: Annotated[list[str] | None, Option(metavar="Z[,Z...]", help=ZETA)] = None,
    q_hi: Annotated[list[str] | None, Option(metavar="Q[,Q...]", help=NEUTRAL)] = None,
    log10_mmin: Annotated[list[str] | None, Option(metavar="M[,M...]", help=MASS)] = None,
    z: Redshift = None,
    omega_m: OmegaM = None,
    omega_b: OmegaB = None,
    h: Hubble = None,
    sigma8: Sigma8 = None,
    n_s: Tilt = None,
    w0: W0 = None,
    seed: Seed = 1,
    box: Size = None,
    cells: Cells = None,
    particles: Particles = None,
    fixed: Annotated[bool, Option("--fixed", help="Fix the modes' amplitudes; draw only phases.")] = False,
    paired: Annotated[bool, Option("--paired", help="Reverse the sign of the initial field.")] = False,
    spectrum: Annotated[
        str, Option(metavar="eisenstein-hu|class", help="Linear spectrum.")
    ] = "eisenstein-hu",
    density: Annotated[
        str | None, Option(metavar="FILE", help="Your own density contrast. Needs --box.")
    ] = None,
    sources: Annotated[str | None, Option(metavar="FILE", help="Your own collapsed fraction.")] = None,
    save_cubes: Annotated[bool, Option("--save-cubes", help="Write the fields as .npy files.")] = False,
    threads: Annotated[int | None, Option(help="Default: one a core.")] = None,
) -> None:
    """Simulate patchy reionization in a box, from a seed to spectra."""
    if omega_b is not None and 0.018 < omega_b < 0.026:
        raise InputError(
            f"--omega-b {omega_b:g} looks like Omega_b h^2. Here --omega-b and --omega-m have no h^2, "
            "as in 0.0482 and 0.308."
        )
    summary = eor_gp.simulate(
        output,
        zeta=_numbers("--zeta", zeta),
        Q_HI=_numbers("--q-hi", q_hi),
        log10_Mmin=_numbers("--log10-mmin", log10_mmin),
        **given(z=z, Omega_m=omega_m, Omega_b=omega_b, h=h, sigma8=sigma8, n_s=n_s, w0=w0),
        **given(seed=seed, box=box, cells=cells, particles=particles, fixed=fixed, paired=paired),
        **given(spectrum=spectrum, density=density, sources=sources, save_cubes=save_cubes, threads=threads),
    )
    print(*map(_observables, summary["models"]), f"Wrote {output}.", sep="\n\n")


@app.command()
def emulate(
    zeta: Annotated[float | None, Option(help=ZETA)] = None,
    q_hi: Annotated[float | None, Option(help=NEUTRAL)] = None,
    log10_mmin: Annotated[float | None, Option(help=MASS)] = None,
    z: Redshift = None,
    omega_m: OmegaM = None,
    omega_b: OmegaB = None,
    h: Hubble = None,
    sigma8: Sigma8 = None,
    n_s: Tilt = None,
    w0: W0 = None,
    emulator: Annotated[
        Path | None, Option(metavar="DIR", help="Output of `train`. Default: shipped.")
    ] = None,
    json: Json = False,
) -> None:
    """Predict the simulation's average spectra, with the emulator's errors."""
    from eor_gp.base.kernels import interpreted
    from eor_gp.base.storage import to_json

    with interpreted():
        result = eor_gp.emulate(
            **given(emulator=emulator, zeta=zeta, Q_HI=q_hi, log10_Mmin=log10_mmin, z=z),
            **given(Omega_m=omega_m, Omega_b=omega_b, h=h, sigma8=sigma8, n_s=n_s, w0=w0),
        )
    print(to_json(result) if json else _observables(result))


def _ranges(texts: list[str]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.partition("="))
        low, colon, high = values.partition(":")
        if name in ranges:
            raise InputError(f"--range gives {name} twice.")
        try:
            ranges[name] = float(low), float(high if colon else low)
        except ValueError:
            raise InputError(f"--range takes NAME=LOW:HIGH or NAME=VALUE, not {text!r}.") from None
    return ranges


@app.command()
def campaign(
    output: Output,
    cosmologies: Annotated[int | None, Option(help="Training cosmologies. Default: 416.")] = None,
    held_out: Annotated[int | None, Option(help="Cosmologies to score on. Default: 12.")] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--range", metavar="NAME=LOW:HIGH", help="Change a range; NAME=VALUE fixes it. Repeatable."
        ),
    ] = None,
    max_zeta: Annotated[float | None, Option(help="Largest zeta, for heavy haloes. Default: 1000.")] = None,
    box: Size = None,
    cells: Cells = None,
    particles: Particles = None,
    epochs: Annotated[int | None, Option(help="(z, sigma8, w0) for each cosmology. Default: 3.")] = None,
    sources: Annotated[int | None, Option(help="(log10_Mmin, Q_HI) for each epoch. Default: 3.")] = None,
    held_out_pairs: Annotated[int | None, Option(help="Pairs behind a held-out point. Default: 10.")] = None,
    seed: Seed = 1,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Simulate a Sobol design for `train`. Run it again to resume or extend it."""
    eor_gp.campaign(
        output,
        ranges=_ranges(ranges or []),
        **given(cosmologies=cosmologies, held_out=held_out, max_zeta=max_zeta, box=box, cells=cells),
        **given(particles=particles, epochs=epochs, sources=sources, held_out_pairs=held_out_pairs),
        **given(seed=seed, workers=workers, mpi=mpi),
    )
    print(f"The campaign in {output} is complete.")


@app.command()
def train(
    campaign: Annotated[Path, typer.Argument(help="The output folder of `campaign`.")],
    output: Output,
    effort: Annotated[float, Option(help="Scales the fit's time; 0.1 is a quick look.")] = 1.0,
    seed: Seed = 1,
) -> None:
    """Fit an emulator to a campaign, and score it on the held-out simulations."""
    from eor_gp.commands.train import score_table

    print(
        score_table(eor_gp.train(campaign, output, effort=effort, seed=seed)), f"Wrote {output}.", sep="\n\n"
    )


@app.command()
def tabulate(
    output: Output,
    realizations: Annotated[int | None, Option(help="Boxes behind the mock. Default: 200.")] = None,
    cells: Annotated[int | None, Option(help="Cells a side, each 2 Mpc/h wide. Default: 128.")] = None,
    seed: Seed = 1,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Simulate the z = 7 mock and the table of volume against mass weighting."""
    eor_gp.tabulate(
        output, **given(realizations=realizations, cells=cells, seed=seed, workers=workers, mpi=mpi)
    )
    print(f"Wrote {output}.")
