"""How the parts of a run declare themselves, so that the pipeline has to name none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .parameters import Derived, Interval, JointPrior, Parameter

# CLASS's arguments, by CLASS's names. One that varies is an array (samples,); the others are numbers or text.
Cosmology = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a likelihood, an observable or a model reads from a `Prediction`. The background is always there.

    Attributes:
        history: `prediction.history`.
        volume: `prediction.volume_Q`. It comes with the history, unless this is False.
        sources: `prediction.sources`, which only a model with galaxies has.
        l_max: `prediction.spectra.cl`: the lensed tt, te, ee and pp, up to this multipole.
        all_cl: bb and tp too.
        k_max: `prediction.spectra.power`: the linear matter power, up to this k in 1/Mpc.
        z_max: The highest redshift of that power.
        derived: The names that `prediction.derived` is asked for.
        observables: Those that `prediction.of` is asked for.

    Example:
        >>> (Needs(l_max=30) | Needs(history=True, l_max=2500)).l_max
        2500
    """

    history: bool = False
    volume: bool | None = None
    sources: bool = False
    l_max: int = 0
    all_cl: bool = False
    k_max: float = 0.0
    z_max: float = 0.0
    derived: frozenset[str] = frozenset()
    observables: tuple["Part", ...] = ()

    def __or__(self, other: "Needs") -> "Needs":
        """All that either needs."""
        return Needs(
            history=self.history or other.history,
            volume=self.converts_to_volume or other.converts_to_volume,
            sources=self.sources or other.sources,
            l_max=max(self.l_max, other.l_max),
            all_cl=self.all_cl or other.all_cl,
            k_max=max(self.k_max, other.k_max),
            z_max=max(self.z_max, other.z_max),
            derived=frozenset({*self.derived, *other.derived}),
            observables=tuple(dict.fromkeys([*self.observables, *other.observables])),
        )

    @property
    def converts_to_volume(self) -> bool:
        """Whether `prediction.volume_Q` may be asked for."""
        return self.history if self.volume is None else self.volume

    @property
    def depends_on_history(self) -> bool:
        """Whether anything that is needed changes with the history or its sources."""
        return bool(self.history or self.volume or self.sources or self.l_max)

    def with_indirect(self) -> "Needs":
        """These needs, with those of their observables, and of the observables that those need in turn."""
        needs = self
        for observable in self.observables:
            needs |= observable.needs.with_indirect()
        return needs


@dataclass(frozen=True)
class Setup:
    """What a run fixes, varies and needs, for a part whose limits depend on that.

    Attributes:
        fixed: Settings and fixed parameters, by name.
        varied: The names of the varied parameters.
        needs: Those of the whole run.
        model: The model of reionization, or None if the run has none of eor-gp's.
        weighting: How Q goes from mass to volume: "equal" or "simulated".
    """

    fixed: Mapping[str, Any]
    varied: tuple[str, ...]
    needs: Needs
    model: "Part | None"
    weighting: str

    @property
    def names(self) -> frozenset[str]:
        """Every name that the run gives a value."""
        return frozenset({*self.fixed, *self.varied})

    @property
    def has_cmb(self) -> bool:
        """Whether the run fits CMB spectra, with a likelihood of eor-gp or one of its host's."""
        return self.needs.l_max > 0 or "tCl" in str(self.fixed.get("output"))


class Part:
    """A model or an observable. `Theory` merges what its parts declare.

    A subclass overrides the declarations that it has. Where one is constant, a class attribute will do.
    """

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """Its parameters, by name. Two parts may share one only if they describe it alike."""
        return {}

    @property
    def derived(self) -> Mapping[str, Derived]:
        """The values that it can derive, by name."""
        return {}

    @property
    def joint_priors(self) -> tuple[JointPrior, ...]:
        """The factors of its prior that its `parameters` cannot state."""
        return ()

    @property
    def needs(self) -> Needs:
        """What it reads from the prediction."""
        return Needs()

    def domains(self, setup: Setup) -> Mapping[str, Interval]:
        """The limits that it puts on any parameter of this run, cosmological ones included."""
        return {}

    def cosmology_defaults(self, setup: Setup) -> Cosmology:
        """The arguments that CLASS gets in this run, where the run gives them no value itself."""
        return {}

    def idle_parameters(self, setup: Setup) -> frozenset[str]:
        """Those of its parameters that have no effect on what this run needs."""
        return frozenset()

    def check_setup(self, setup: Setup) -> None:
        """Raise InputError if it cannot serve this run, for example with this model."""

    def check_cosmology(self, cosmology: Cosmology, varied: tuple[str, ...]) -> None:
        """Raise InputError if it cannot follow the run's cosmology.

        Args:
            cosmology: CLASS's arguments. The values of those that vary are arbitrary.
            varied: The cosmological parameters that vary, as the run names them.
        """
