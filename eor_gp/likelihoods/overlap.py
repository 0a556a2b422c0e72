"""Which data each likelihood counts, so that no run counts the same data twice."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatch

from eor_gp.base.errors import InputError

from .base import Likelihood

CMB_TAU = "the CMB's optical depth"  # its large-scale polarization, or a tau that was fitted to that

# MontePython's and Cobaya's own likelihoods declare nothing. Their hosts' adapters try what each responds
# to. These are known without that trial, by patterns of their names.
_USED_BY_HOSTS = {
    CMB_TAU: ("fake_planck*", "*[Pp]lanck*lowl?EE*", "*[Pp]lanck*_lowl", "*lollipop*", "simlow"),
}


def data_used(names: Collection[str], likelihoods: Mapping[str, Likelihood]) -> dict[str, frozenset[str]]:
    """The data that each likelihood of a run counts.

    Args:
        names: All the likelihoods that the run lists.
        likelihoods: Those of them that are eor-gp's. The others are a host's.
    """
    return {name: likelihoods[name].uses if name in likelihoods else _used_by_host(name) for name in names}


def refuse_double_counting(
    names: Collection[str],
    likelihoods: Mapping[str, Likelihood],
    found: Mapping[str, frozenset[str]] | None = None,
) -> None:
    """Refuse a run in which one of eor-gp's `likelihoods` counts the same data as another of `names`.

    Args:
        names: All the likelihoods that the run lists.
        likelihoods: Those of them that are eor-gp's.
        found: The data that a host's likelihoods were found to count.
    """
    used = {**data_used(names, likelihoods), **(found or {})}
    for name in likelihoods:
        for other in names:
            shared = used[name] & used[other]
            if shared and other != name:
                message = (
                    f"{name} cannot be run with {other}: both use {min(shared)}, which would count twice."
                )
                raise InputError(message, name=name)


def _used_by_host(name: str) -> frozenset[str]:
    return frozenset(
        data for data, patterns in _USED_BY_HOSTS.items() if any(fnmatch(name, each) for each in patterns)
    )
