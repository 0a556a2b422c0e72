"""The figures that every fit gets."""

from pathlib import Path

from eor_gp.inference.fit import Fit
from eor_gp.reionization.models import Galaxies

from .history import draw_global_signal, draw_ionized_fraction, draw_uv_density
from .ska import draw_ska_power
from .triangle import MAX_PANELS, draw_triangle


def draw_fit(fit: Fit, folder: Path) -> None:
    posterior, names = fit.posterior, fit.main_parameters
    model, needs = posterior.theory.model, posterior.needs
    for detail in (
        ("uv_", "gp_"),
        ("fesc_log10", "log2_cell", "log10_rho_pivot"),
        ("log10_Mmin", "C_HII_slope"),
    ):
        if (
            len(names) > MAX_PANELS - 2
        ):  # leave out the details, which the chain holds, until the rest is legible
            names = [name for name in names if not name.startswith(detail)]
    if len(names) > MAX_PANELS:
        names = [name for name in names if name not in posterior.declared]
    draw_triangle(
        {"": fit}, names[:MAX_PANELS], folder / "triangle", next(iter(posterior.mocks.values()), None)
    )
    draw_ska_power(posterior, folder / "ska_power")
    if model is None or not needs.evolution:
        return
    labelled = {f"{model.name} model: median, 68%, 95%": fit}
    draw_ionized_fraction(labelled, folder / "ionized_fraction")
    if isinstance(model, Galaxies):
        draw_uv_density(labelled, folder / "uv_density")
    if "eor_saras" in posterior.likelihoods:
        draw_global_signal(labelled, folder / "global_signal")
