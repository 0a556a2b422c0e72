"""The ionizing background of a fit with physical sinks, over its measurements."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.igm import PATH, RATE, load_igm
from eor_gp.datasets.measurements import Series
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.marks import warning
from eor_gp.likelihoods.measured import Measured
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.theory.radiation import Radiation

from .history import DRAWS, draw_bands, draw_data
from .style import COLOURS, figure

_Z_RANGE = (4.3, 7.0)  # at the least
_MARGIN = 0.2  # in redshift, between the data and the figure's edge
_COMPARED_EMISSIVITIES = ("ndot_ion:BeckerBolton2013", "ndot_ion:Becker2021")


def draw_radiation(fit: Fit, stem: Path) -> None:
    """Draw the photoionization rate, the mean free path and the emissivity against redshift.

    A panel shows the data that were fitted, or else shipped ones, which its legend calls not fitted.
    """
    fitted_igm = _fitted(fit, "eor_igm")
    fitted_emissivity = _fitted(fit, "eor_emissivity")
    igm = fitted_igm.data if fitted_igm else load_igm()
    low = min(_Z_RANGE[0], igm.z.min() - _MARGIN)
    high = max(_Z_RANGE[1], igm.z.max() + _MARGIN)
    z = np.linspace(low, high, 100)
    prediction, _ = fit.posterior.predict(fit.draws(DRAWS))
    radiation = prediction.of(Radiation(tuple(z.tolist())))

    with figure(stem, 10.5, 3.5, warning=warning(fit)) as canvas:
        rate, path, emissivity = canvas.subplots(1, 3)
        draw_bands(rate, z, np.log10(radiation.photoionization_rate), "median, 68%, 95%", COLOURS[0])
        _draw_measurements(rate, igm.select(igm.quantity == RATE), fitted_igm)
        rate.set_ylabel(r"$\log_{10}\,\Gamma_{\rm HI}\ [{\rm s^{-1}}]$, mean over the volume")

        draw_bands(path, z, np.log10(radiation.mean_free_path), "", COLOURS[0])
        _draw_measurements(path, igm.select(igm.quantity == PATH), fitted_igm)
        path.set_ylabel(r"$\log_{10}\,\lambda_{\rm mfp}$ [proper Mpc]")

        draw_bands(emissivity, z, prediction.sources.log10_emissivity @ grid_interpolator(z), "", COLOURS[0])
        _draw_measurements(
            emissivity, fitted_emissivity.data if fitted_emissivity else _compared(low), fitted_emissivity
        )
        emissivity.set_ylabel(r"$\log_{10}\,\dot n_{\rm ion}\ [{\rm s^{-1}\,cMpc^{-3}}]$")
        for axes in (rate, path, emissivity):
            axes.set(xlabel="$z$", xlim=(low, high))


def _fitted(fit: Fit, name: str) -> Measured | None:
    likelihood = fit.posterior.likelihoods.get(name)
    return likelihood if isinstance(likelihood, Measured) else None


def _compared(z_min: float) -> Series:
    first, second = map(load_emissivity, _COMPARED_EMISSIVITIES)
    both = first.joined(second)
    return both.select(both.z > z_min)


def _draw_measurements(axes: Axes, data: Series, likelihood: Measured | None) -> None:
    if len(data):
        draw_data(axes, data, mock=bool(likelihood and likelihood.is_mock))
        axes.legend(title=None if likelihood else "not fitted", title_fontsize=8)
