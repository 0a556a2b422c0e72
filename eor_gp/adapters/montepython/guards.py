"""Refusing what MontePython 3.6 would get wrong without a word."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.base.parameters import ROLES, Parameter
from eor_gp.theory.names import other_matter

# For each name that MontePython rewrites, the densities whose scale it then applies a second time.
_SCALED_TWICE = {"Omega_m": ("omega_b", "omega_ncdm"), "S_8": ("omega_b", "omega_cdm")}
_LIST_ITEM = re.compile(r"(.+)__(\d+)")
_LONGEST_LIST = 9


def check_parameters(parameters: Mapping[str, Parameter], data: Any) -> None:
    """Refuse parameters that MontePython would mislabel, drop or garble.

    Args:
        parameters: The run's, in physical units.
        data: MontePython's `Data`.
    """
    cosmo = [name for name, parameter in parameters.items() if parameter.role == "cosmo"]
    _check_order(parameters)
    _check_lists(cosmo)
    if "omega_m" in cosmo:
        message = "MontePython drops 'omega_m' before CLASS sees it. Use Omega_m or omega_cdm."
        raise InputError(message, name="omega_m")
    for rewritten, densities in _SCALED_TWICE.items():
        scaled = [name for name in densities if name in cosmo and data.mcmc_parameters[name]["scale"] != 1]
        if rewritten in cosmo and scaled:
            raise InputError(
                f"With {rewritten!r}, MontePython applies the scale of {scaled[0]!r} twice. Give it a scale of 1.",
                name=scaled[0],
            )


def check_total_matter(parameters: Mapping[str, Parameter], settings: Mapping[str, Any]) -> None:
    """Refuse Omega_m or S_8 where MontePython would count the matter otherwise than the other engines."""
    given = {name: each.default for name, each in parameters.items() if each.role == "cosmo"}
    missed = other_matter({**settings, **given})
    for name in _SCALED_TWICE:
        if name in given and missed:
            raise InputError(
                f"MontePython rewrites {name!r} without regard to {missed[0]!r}, so CLASS would get another "
                "value. Use omega_cdm, and sigma8 or CLASS's S8.",
                name=name,
            )


def check_default_neutrinos(parameters: Mapping[str, Parameter], defaults: Mapping[str, Any]) -> None:
    """Refuse Omega_m or S_8 beside a massive neutrino that is among the run's `defaults` alone."""
    for name in _SCALED_TWICE:
        if name in parameters and parameters[name].role == "cosmo" and "m_ncdm" in defaults:
            stated = ", ".join(f"{key} = {defaults[key]}" for key in defaults if key != "non_linear")
            raise InputError(
                f"MontePython rewrites {name!r} without the neutrino that real CMB data assume. "
                f"Put it in data.cosmo_arguments: {stated}.",
                name=name,
            )


def with_stock_prior(data: Any) -> list[str]:
    """The nuisance parameters on which one of MontePython's own likelihoods puts a Gaussian."""
    return [
        name
        for likelihood in data.lkl.values()
        for name in getattr(likelihood, "use_nuisance", ())
        if getattr(likelihood, f"{name}_prior_variance", 0) > 0
    ]


def _check_order(parameters: Mapping[str, Parameter]) -> None:
    """MontePython writes a chain's columns by role, and labels them in the order of the file."""
    roles = [(name, each.role) for name, each in parameters.items() if each.step or each.is_derived]
    for (first, earlier), (second, later) in pairwise(roles):
        if ROLES.index(later) < ROLES.index(earlier):
            raise InputError(
                f"{second!r} ({later}) comes after {first!r} ({earlier}), so MontePython would "
                f"mislabel the chain's columns. Declare parameters in the order {', '.join(ROLES)}.",
                name=second,
            )


def _check_lists(names: list[str]) -> None:
    """MontePython joins name__1, name__2 and so on in the order of the file, and reads only one digit."""
    counts: dict[str, int] = defaultdict(int)
    for item in filter(None, map(_LIST_ITEM.fullmatch, names)):
        name = item[0]
        stem = item[1]
        counts[stem] += 1
        if counts[stem] > _LONGEST_LIST:
            message = f"MontePython joins at most {_LONGEST_LIST} values into {stem!r}. Cobaya takes more."
            raise InputError(message, name=name)
        if int(item[2]) != counts[stem]:
            message = (
                f"{name!r} stands where '{stem}__{counts[stem]}' should. Number a list's values in order."
            )
            raise InputError(message, name=name)
