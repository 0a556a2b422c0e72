"""The description of a run, which every engine shares."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from eor_gp.base.errors import InputError, suggest
from eor_gp.base.identity import by_content, is_path_option
from eor_gp.datasets.text import read_text
from eor_gp.reionization.emulator.emulator import WEIGHTS_FILE

ROLES = ("cosmo", "nuisance", "derived", "derived_lkl")


@dataclass(frozen=True)
class Parameter:
    """In physical units. A step of zero fixes it."""

    name: str
    start: float = 0.0
    lower: float = -math.inf
    upper: float = math.inf
    step: float = 0.0
    role: str = "cosmo"

    def __post_init__(self) -> None:
        problem = ""
        if self.role not in ROLES:
            problem = (
                f"has the role {self.role!r}. A step of 0 fixes a parameter. {suggest(str(self.role), ROLES)}"
            )
        elif self.is_derived:
            problem = f"is derived, so its step must be 0, not {self.step:g}." if self.step else ""
        elif not (math.isfinite(self.start) and 0 <= self.step < math.inf):
            problem = f"needs a finite start and a step of 0 or more, not {self.start:g} and {self.step:g}."
        elif self.step and not (self.lower <= self.start <= self.upper and self.lower < self.upper):
            problem = f"starts at {self.start:g}, which is not between its bounds {self.lower:g} and {self.upper:g}."
        if problem:
            raise InputError(f"{self.name!r} {problem}", name=self.name)

    @property
    def is_derived(self) -> bool:
        return self.role.startswith("derived")

    @classmethod
    def from_montepython(cls, name: str, entry: Any) -> Self:
        """From [start, min, max, step, scale, role]. None or the integer -1 leaves a side unbounded."""
        if not isinstance(entry, list | tuple) or len(entry) != 6:
            hint = "Gaussian priors go in eor_prior.gaussian." if "gaussian" in str(entry) else ""
            hint = hint or "Decimals take a point, not a comma."
            raise InputError(
                f"{name!r} must be [start, min, max, step, scale, role], not {entry!r}. {hint}", name=name
            )
        start, lower, upper, step, scale, role = entry
        lower = -math.inf if lower is None or str(lower) == "-1" else lower
        upper = math.inf if upper is None or str(upper) == "-1" else upper
        if (
            not all(isinstance(number, int | float) for number in (start, lower, upper, step, scale))
            or not scale > 0
        ):
            raise InputError(
                f"{name!r} needs five numbers with a positive scale, not {entry[:5]!r}.", name=name
            )
        start, lower, upper, step = (float(number * scale) for number in (start, lower, upper, step))
        return cls(name, start, lower, upper, step, role)


@dataclass(frozen=True)
class Run:
    parameters: tuple[Parameter, ...]
    settings: Mapping[str, Any] = field(default_factory=dict)  # MontePython's cosmo_arguments
    likelihoods: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the options of each
    source: Path | None = field(default=None, compare=False)

    @property
    def varied(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.step)

    @property
    def derived(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters if parameter.is_derived)

    def starts(self, role: str) -> dict[str, float]:
        return {parameter.name: parameter.start for parameter in self.parameters if parameter.role == role}

    def with_parameter(self, name: str, **changes: Any) -> Self:
        """The same run with one parameter changed, as in `with_parameter("C_HII", start=5, step=0)`."""
        if name not in (names := [parameter.name for parameter in self.parameters]):
            raise InputError(f"This run has no parameter {name!r}. {suggest(name, names)}")
        return replace(
            self, parameters=tuple(replace(p, **changes) if p.name == name else p for p in self.parameters)
        )

    def starting_at(self, values: Mapping[str, float]) -> Self:
        """The same run with new central values."""
        moved = (
            replace(p, start=values[p.name]) if p.step and p.name in values else p for p in self.parameters
        )
        return replace(self, parameters=tuple(moved))

    def with_options(self, likelihood: str, **options: Any) -> Self:
        merged = {**self.likelihoods.get(likelihood, {}), **options}
        return replace(self, likelihoods={**self.likelihoods, likelihood: merged})

    def anchored(self, folder: Path) -> Self:
        """The same run with the files that it names, relative to `folder`, given in full."""

        def anchor(options: Mapping[str, Any]) -> dict[str, Any]:
            found = {}
            for key, name in _path_options(options).items():
                path = folder / Path(name).expanduser()
                # A `dataset` may be no file at all. But one in the working directory must not stand in for it.
                if key != "dataset" or path.is_file() or ("." in name and Path(name).is_file()):
                    found[key] = path
            return {**options, **{key: str(path.resolve()) for key, path in found.items()}}

        likelihoods = {name: anchor(options) for name, options in self.likelihoods.items()}
        table = {key: value for key, value in self.settings.items() if key == "reio_table_file"}
        return replace(self, settings={**self.settings, **anchor(table)}, likelihoods=likelihoods)

    def identity(self) -> dict[str, Any]:
        """All that decides the posterior. A file stands for its contents, wherever it lies."""

        def described(options: Mapping[str, Any]) -> dict[str, Any]:
            if isinstance(folder := options.get("emulator_file"), str) and Path(folder).is_dir():
                options = {**options, "emulator_file": Path(folder, WEIGHTS_FILE)}
            return by_content(options)

        return {
            **{parameter.name: asdict(parameter) for parameter in self.parameters},
            **{name: described(options) for name, options in self.likelihoods.items()},
            "order": [parameter.name for parameter in self.parameters],
            "cosmo_arguments": by_content(self.settings),
        }

    @contextmanager
    def located(self) -> Iterator[None]:
        """Add this run's file and line to an InputError raised inside."""
        try:
            yield
        except InputError as error:
            if self.source is None or str(error).startswith(str(self.source)):
                raise
            word = re.compile(rf"(?<![\w.]){re.escape(error.name)}(?!\w)") if error.name else None
            lines = [line.split("#")[0] for line in read_text(self.source).splitlines()]
            found = [number for number, line in enumerate(lines, 1) if word and word.search(line)]
            where = f"{self.source}, line {found[0]}" if found else self.source
            raise InputError(f"{where}: {error}") from error


def _path_options(options: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in options.items() if is_path_option(key) and isinstance(value, str)}
