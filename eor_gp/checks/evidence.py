"""`evidence`: how probable are the data under the model?"""

from dataclasses import dataclass

from eor_gp.inference.fit import Fit

from .base import DEFAULT_SETTINGS, CheckResult, CheckSettings
from .integration import Evidence, evidence
from .uv_prior import uv_prior


@dataclass(frozen=True, eq=False)
class Evidences(CheckResult):
    """The evidence of a run's data, in all and given the UV data.

    Attributes:
        whole: Of all data. In checks.json its keys stand beside the others.
        given_uv: Of the other data, once the UV data are known. Without UV data it is `whole`.
        consistent: Whether the two estimates agree, for both.
    """

    whole: Evidence
    given_uv: Evidence
    consistent: bool

    @property
    def remarks(self) -> list[str]:
        whole = self.whole
        remarks = [
            f"ln Z = {whole.ln_z:.3f} +- {whole.error:.3f}; bridge sampling gives {whole.bridge:.3f} +- "
            f"{whole.bridge_error:.3f}. Compare it only with runs on the same data."
        ]
        if self.given_uv != whole:
            remarks.append(
                f"Given the UV data, the other data have ln Z = {self.given_uv.ln_z:.3f} +- {self.given_uv.error:.3f}. "
                "This can also be compared between UV sets, and with models that have no galaxies."
            )
        if not self.consistent:
            remarks.append("The two methods DISAGREE: do not use this evidence. Sample with a larger --ess.")
        return remarks


def check_evidence(fit: Fit, settings: CheckSettings = DEFAULT_SETTINGS) -> Evidences:
    """Find the evidence of all the data, and divide by that of the UV data.

    Raises:
        InputError: If the prior cannot be normalised.
    """
    whole = evidence(fit, settings.sampling.seed)
    of_uv = uv_prior(fit, settings.sampling).evidence
    given_uv = whole.over(of_uv) if of_uv else whole
    return Evidences(whole, given_uv, consistent=whole.consistent and given_uv.consistent)
