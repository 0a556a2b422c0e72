"""Calls to the patched CLASS."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, Z_NODES, Background
from eor_gp.base.errors import InputError, suggest
from eor_gp.reionization.history import History

from .power import MatterPower, redshifts, wavenumbers
from .spectra import Cosmology, Needs, Spectra

OF_MATTER_POWER = frozenset({"sigma8", "sigma8_cb", "S8"})  # derived parameters
_LOWEST_H = 0.4  # for turning a k in 1/Mpc into one in h/Mpc

# What one run of CLASS gave: "background" and "derived", and as needed "power" and each C_l.
Record = dict[str, Array]
_ANGLES = ("100*theta_s", "theta_s_100")


def each_sample(cosmology: Cosmology, count: int = 1) -> Iterator[dict[str, Any]]:
    """CLASS's arguments for each of at least `count` samples."""
    varied = {name: value for name, value in cosmology.items() if isinstance(value, np.ndarray)}
    for sample in range(max([count, *map(len, varied.values())])):
        yield {**cosmology, **{name: float(value[sample % len(value)]) for name, value in varied.items()}}


def with_outputs(arguments: Mapping[str, Any], needs: Needs) -> dict[str, Any]:
    """`arguments`, asking also for the outputs that `needs` calls for."""
    extended, outputs = dict(arguments), set(str(arguments.get("output", "")).replace(",", " ").split())
    if needs.l_max:
        outputs |= {"tCl", "pCl", "lCl"}
        extended |= {
            "lensing": "yes",
            "l_max_scalars": max(needs.l_max, int(arguments.get("l_max_scalars", 0))),
        }
    if needs.k_max or needs.derived & OF_MATTER_POWER:
        outputs.add("mPk")
    if needs.k_max:
        key, unit = ("P_k_max_h/Mpc", _LOWEST_H) if "P_k_max_h/Mpc" in arguments else ("P_k_max_1/Mpc", 1.0)
        top = max(1.0, round(wavenumbers(needs.k_max)[-1] + 0.05, 1)) / unit
        extended[key] = max(float(top), float(arguments.get(key, 0)))
        extended["z_max_pk"] = max(_z_max(needs), float(arguments.get("z_max_pk", 0)))
    return extended | {"output": " ".join(sorted(outputs))}


def _z_max(needs: Needs) -> float:
    return max(needs.z_max, 1.0)


def muK_unit(name: str, T_cmb: float) -> float:
    """What takes one of CLASS's dimensionless spectra to the unit of `Spectra.cl`."""
    return (1e6 * T_cmb) ** (2 - name.count("p"))


def _background_row(engine: Any) -> Array:
    """One cosmology of a Background, as a row of numbers."""
    if engine is None:
        return np.full(4 + len(Z_NODES), np.nan)
    today = [engine.h(), engine.omega_b(), engine.Omega_m() * engine.h() ** 2, engine.th.YHe]
    return np.append(today, np.log(C_KM_S * engine.Hubble(Z_NODES)))


def as_background(rows: Array) -> Background:
    h, omega_b, omega_m, Y_He = rows[:, :4].T.copy()
    return Background(h, omega_b, omega_m, Y_He, rows[:, 4:].copy())


def record(engine: Any, needs: Needs) -> Record:
    """What `needs` calls for, from a classy object that has been computed; NaN if there is none."""
    derived = [np.nan if engine is None else class_derived(engine, name) for name in sorted(needs.derived)]
    found = {"background": _background_row(engine), "derived": np.array(derived, dtype=float)}
    if needs.l_max and engine is None:
        found |= dict.fromkeys(needs.cl_names, np.full(needs.l_max + 1, np.nan))
    elif needs.l_max:
        cl = engine.lensed_cl(needs.l_max)
        found |= {name: cl[name] * muK_unit(name, engine.T_cmb()) for name in needs.cl_names}
    if needs.k_max:
        k, z = wavenumbers(needs.k_max), redshifts(_z_max(needs))
        found["power"] = np.full((len(z), len(k)), np.nan)
        if engine is not None:
            found["power"] = np.log(engine.get_pk_all(k, z, nonlinear=False, cdmbar=True))
    return found


def stacked(records: Sequence[Record]) -> Record:
    return {name: np.array([each[name] for each in records]) for name in records[0]}


def as_spectra(batch: Record, needs: Needs) -> Spectra:
    """From records that are stacked."""
    return Spectra(
        {name: batch[name] for name in needs.cl_names},
        dict(zip(sorted(needs.derived), batch["derived"].T, strict=True)),
        MatterPower(batch["power"], _z_max(needs)) if needs.k_max else None,
    )


class ExactClass:
    """One run of CLASS for each sample."""

    def __init__(self, needs: Needs) -> None:
        self.needs = needs
        self.failure = ""  # CLASS's message for the last point that it could not compute
        self.has_run = False  # once these settings have run, CLASS can object only to a value
        self._shot: dict[str, float] = {}  # h, by the arguments from which CLASS had to find it
        self._last: tuple[Cosmology, History | None, Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[Needs], dict[str, bool]]:
        return type(self), (self.needs,), {"has_run": self.has_run}

    def _prepared(self, arguments: Mapping[str, Any]) -> Any:
        import classy_reio

        engine = classy_reio.Class()
        engine.set(with_outputs(arguments, self.needs))
        return engine

    def _computed(self, engine: Any, levels: list[str] | None = None) -> Any:
        """The classy object, computed up to `levels` (by default all), or None for an impossible point."""
        from classy_reio import CosmoComputationError, CosmoSevereError

        if engine is None:
            return None
        try:
            engine.compute(*([levels] if levels else []))
        except (CosmoComputationError, CosmoSevereError) as error:
            self.failure = error.message.strip().split("=>")[-1]
            unread = self.failure.partition("parameter(s): ")[2].split(",")[0].strip()
            if unread or (isinstance(error, CosmoSevereError) and not self.has_run):
                raise InputError(f"CLASS refuses its input: {self.failure}", name=unread or None) from error
            return None
        self.has_run = True
        return engine

    def background_row(self, arguments: Mapping[str, Any]) -> Array:
        # The amplitude does not change the background, and CLASS would compute P(k) to find it.
        plain = {name: value for name, value in arguments.items() if name not in ("sigma8", "S8")}
        return _background_row(self._computed(self._prepared(plain), ["thermodynamics"]))

    def _background_rows(self, samples: list[dict[str, Any]]) -> Iterable[Array]:
        return map(self.background_row, samples)

    def background(self, cosmology: Cosmology) -> Background:
        samples = list(each_sample(cosmology))
        background = as_background(np.array(list(self._background_rows(samples))))
        self._shot = {repr(each): h for each, h in zip(samples, background.h.tolist(), strict=True) if h > 0}
        return background

    def inputs(self, cosmology: Cosmology, history: History | None) -> Iterator[dict[str, Any] | None]:
        """CLASS's arguments for each sample, table included; None where the history is impossible."""
        for sample, arguments in enumerate(each_sample(cosmology, len(history) if history else 1)):
            if arguments.keys() & _ANGLES and (h := self._shot.get(repr(arguments))):
                arguments = {name: value for name, value in arguments.items() if name not in _ANGLES} | {
                    "h": h
                }
            if history is None:
                yield arguments
            elif np.isfinite(history.tau_reio[sample % len(history.tau_reio)]):
                yield arguments | history.class_table(sample)
            else:
                yield None

    def _engines(self, cosmology: Cosmology, history: History | None) -> Iterator[Any]:
        return (self._prepared(each) if each else None for each in self.inputs(cosmology, history))

    def solved(self, arguments: Mapping[str, Any]) -> Any:
        """The classy object for one of `inputs`, or None for an impossible point."""
        return self._computed(self._prepared(arguments))

    def engine(self, cosmology: Cosmology, history: History | None, levels: list[str] | None = None) -> Any:
        """The classy object for a batch of one, or None for an impossible point. The last one is kept."""
        if self._last is None or self._last[0] is not cosmology or self._last[1] is not history:
            self._last = (cosmology, history, next(self._engines(cosmology, history)))
        self._last = (cosmology, history, self._computed(self._last[2], levels))
        return self._last[2]

    def spectra(self, cosmology: Cosmology, history: History | None) -> Spectra:
        engines: Iterable[Any] = map(self._computed, self._engines(cosmology, history))
        if len(list(each_sample(cosmology, len(history) if history else 1))) == 1:
            engines = [self.engine(cosmology, history)]
        return as_spectra(stacked([record(engine, self.needs) for engine in engines]), self.needs)


def class_derived(engine: Any, name: str, ours: Collection[str] = ()) -> float:
    """An unknown name is refused, with the nearest of `ours`."""
    from classy_reio import CosmoSevereError

    try:
        return engine.S8() if name == "S8" else engine.get_current_derived_parameters([name])[name]
    except CosmoSevereError as error:
        hint = suggest(name, {*ours, *OF_MATTER_POWER})
        hint = hint if hint.startswith("Did") else "Check its spelling."
        raise InputError(f"Neither eor-gp nor CLASS derives {name!r}. {hint}", name=name) from error
