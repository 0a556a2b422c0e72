"""The checks that `eor-gp check` makes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from eor_gp.base.errors import InputError, suggest
from eor_gp.inference.fit import Fit

from .base import CheckResult, CheckSettings
from .evidence import check_evidence
from .influence import check_influence
from .predictive import check_predictive
from .prior import check_prior
from .profile import check_profile
from .tension import check_tension


@dataclass(frozen=True)
class Check:
    """One check.

    Attributes:
        name: What `--only` calls it, its key in checks.json, and the name of its figure.
        compute: Makes it, or raises InputError to say why this fit cannot have it.
        uses_workers: Whether it spreads its own work over the workers. Any other is given to one of them.
        uses_cmb: Whether its result depends on `CheckSettings.cmb`.
    """

    name: str
    compute: Callable[[Fit, CheckSettings], CheckResult]
    uses_workers: bool = False
    uses_cmb: bool = False


CHECKS = (
    Check("predictive", check_predictive),
    Check("influence", check_influence, uses_workers=True),
    Check("prior", check_prior),
    Check("profile", check_profile),
    Check("tension", check_tension, uses_cmb=True),
    Check("evidence", check_evidence),
)


def find_checks(names: Iterable[str]) -> list[Check]:
    """The checks of these names, in the order of CHECKS. Letter case and outer spaces do not matter.

    Raises:
        InputError: If there is no check of some name.
    """
    known = [check.name for check in CHECKS]
    asked = [name.strip().lower() for name in names]
    unknown = [name for name in asked if name not in known]
    if unknown:
        raise InputError(f"Unknown check {unknown[0]!r}. {suggest(unknown[0], known)}")
    return [check for check in CHECKS if check.name in asked]
