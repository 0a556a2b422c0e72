"""The CMB spectra of one tabulated history, which `history` and `reconstruct` write and draw."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.base.progress import progress
from eor_gp.base.storage import write_columns
from eor_gp.theory.pipeline import Theory
from eor_gp.theory.prediction import Prediction

L_MAX = 2500
# The tanh is only drawn, up to l = 100. This reach gives its lensed EE there to 0.3%, in a third of the time.
_TANH_L_MAX = 600


@dataclass(frozen=True)
class HistorySpectra:
    """A history that CLASS has computed.

    Attributes:
        prediction: For the one history, with its lensed spectra.
        cosmology: Those of CLASS's parameters that are not fiducial.
        warning: What the file and the figures are to carry, such as that the fit has not converged.
    """

    prediction: Prediction
    cosmology: Mapping[str, Any]
    warning: str = ""

    @classmethod
    def of(
        cls, table: Mapping[str, Any], cosmology: Mapping[str, Any], l_max: int = L_MAX, warning: str = ""
    ) -> Self:
        """Run CLASS up to `l_max`, on the history that settings such as `reio_table_file` give in `table`.

        Raises:
            InputError: If CLASS cannot compute it.
        """
        with progress("Running CLASS"):
            prediction = Theory({**cosmology, **table}, needs=Needs(l_max=l_max)).predict()
            if not prediction.possible().all():
                raise InputError(f"CLASS cannot compute this history: {prediction.class_failure()}")
        return cls(prediction, cosmology, warning)

    @property
    def tau_reio(self) -> float:
        """CLASS's own optical depth."""
        return float(self.prediction.classy().tau_reio())

    def write(self, folder: Path) -> None:
        """Write cl.txt."""
        spectra = {name: cl[0, 2:] for name, cl in self.prediction.spectra.cl.items()}
        ell = np.arange(2, self.prediction.theory.request.l_max + 1)
        write_columns(folder / "cl.txt", {"l": ell, **spectra}, comment=self.warning)

    def draw(self, folder: Path, name: str) -> None:
        """Draw `cl_ee` and `xe`, in which the history is called `name`, beside a tanh of the same tau."""
        from eor_gp.figures.spectra import draw_electrons, draw_polarization  # matplotlib is slow to import

        ours = self.prediction
        needs = Needs(l_max=min(ours.theory.request.l_max, _TANH_L_MAX))
        step = Theory({**self.cosmology, "tau_reio": ours.history.tau_reio[0]}, needs=needs).predict()
        if not step.possible().all():  # no tanh gives the most extreme optical depths
            return
        twin = f"tanh with the same optical depth, {self.tau_reio:.4f}"
        polarization = {name: ours.spectra.cl["ee"][0], twin: step.spectra.cl["ee"][0]}
        draw_polarization(polarization, folder / "cl_ee", self.warning)
        draw_electrons({name: ours.history, twin: step.history}, folder / "xe", self.warning)
