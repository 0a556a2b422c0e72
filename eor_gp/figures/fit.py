"""The figures that every fit gets."""

from pathlib import Path

from eor_gp.base.parameters import Interest
from eor_gp.inference.fit import Fit

from .history import draw_global_signal, draw_ionized_fraction, draw_uv_density
from .ska import draw_ska_power
from .triangle import MAX_PANELS, draw_triangle


def draw_fit(fit: Fit, folder: Path) -> None:
    posterior, names = fit.posterior, fit.main_parameters
    model, needs = posterior.theory.model, posterior.needs
    for dropped in (Interest.LOW, Interest.MIDDLE, Interest.HIGH):
        if len(names) > MAX_PANELS - 2:  # the chain holds the details
            names = [name for name in names if posterior.interest(name) > dropped]
    if len(names) > MAX_PANELS:
        names = [name for name in names if name not in posterior.nuisance_parameters]
    draw_triangle(
        {"": fit}, names[:MAX_PANELS], folder / "triangle", next(iter(posterior.mocks.values()), None)
    )
    draw_ska_power(posterior, folder / "ska_power")
    if model is None or not needs.depends_on_history:
        return
    labelled = {f"{model.name} model: median, 68%, 95%": fit}
    draw_ionized_fraction(labelled, folder / "ionized_fraction")
    if model.has_galaxies:
        draw_uv_density(labelled, folder / "uv_density")
    if "eor_saras" in posterior.likelihoods:
        draw_global_signal(labelled, folder / "global_signal")
