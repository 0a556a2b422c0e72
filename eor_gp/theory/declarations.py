"""What the parts of a run declare, merged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from eor_gp.base.errors import InputError
from eor_gp.base.parameters import UNBOUNDED, Derived, Interval, JointPrior, Parameter, intersection
from eor_gp.base.parts import Cosmology, Part, Setup

Description = TypeVar("Description")


@dataclass(frozen=True)
class Declarations:
    """The parameters, derived values and priors of a run's theory. The order of its parts decides nothing.

    Attributes:
        parameters: By name, each cut to its domain in this run.
        derived: By name.
        joint_priors: The factors of the prior that tie parameters together.
        domains: Where every part holds, for each parameter that one limits, cosmological ones included.
        idle: The parameters that have no effect on what the run needs.
        cosmology_defaults: The arguments that CLASS gets unless the run gives them.
    """

    parameters: Mapping[str, Parameter]
    derived: Mapping[str, Derived]
    joint_priors: tuple[JointPrior, ...]
    domains: Mapping[str, Interval]
    idle: frozenset[str]
    cosmology_defaults: Cosmology

    @classmethod
    def of(cls, parts: Sequence[Part], setup: Setup) -> Self:
        """Merge the declarations of `parts`.

        Raises:
            InputError: If two parts mean different things by one name.
        """
        parameters = merged([(type(part).__name__, part.parameters) for part in parts])
        domains = {name: parameter.domain for name, parameter in parameters.items()}
        used: set[str] = set()
        for part in parts:
            used |= part.parameters.keys() - part.idle_parameters(setup)
            for name, domain in part.domains(setup).items():
                domains[name] = intersection(domains.get(name, UNBOUNDED), domain)
        return cls(
            parameters={name: parameter.within(domains[name]) for name, parameter in parameters.items()},
            derived=merged([(type(part).__name__, part.derived) for part in parts]),
            joint_priors=tuple(dict.fromkeys(prior for part in parts for prior in part.joint_priors)),
            domains=domains,
            idle=frozenset(parameters.keys() - used),
            cosmology_defaults=merged(
                [(type(part).__name__, part.cosmology_defaults(setup)) for part in parts]
            ),
        )


def merged(declared: Sequence[tuple[str, Mapping[str, Description]]]) -> dict[str, Description]:
    """One mapping from many.

    Args:
        declared: Pairs of an owner's name and its descriptions.

    Raises:
        InputError: If two owners describe one name differently.
    """
    descriptions: dict[str, Description] = {}
    owners: dict[str, str] = {}
    for owner, own in declared:
        for name, description in own.items():
            if descriptions.setdefault(name, description) != description:
                message = f"{owners[name]} and {owner} both declare {name!r}, and differently. Rename one."
                raise InputError(message, name=name)
            owners.setdefault(name, owner)
    return descriptions
