"""eor_qhii: the ionized fraction of the volume.

Start with `likelihood`. It averages the model over each row's redshifts (`ranges`), stretches the residuals
near Q = 0 and 1 (`edges`), and integrates out the errors that rows share (`offsets`).
"""

from .likelihood import IonizedFraction

__all__ = ["IonizedFraction"]
