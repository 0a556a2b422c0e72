"""Calls to the patched CLASS."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from eor_gp.base.cosmology import C_KM_S, Z_NODES, Background
from eor_gp.base.errors import InputError
from eor_gp.reionization.history import History

from .spectra import Cosmology, Needs, Spectra

CL_NAMES = ("tt", "te", "ee", "pp")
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
    if needs.derived & {"sigma8", "sigma8_cb", "S8"}:
        outputs.add("mPk")
    return extended | {"output": " ".join(sorted(outputs))}


class ExactClass:
    """One run of CLASS for each sample."""

    def __init__(self, needs: Needs) -> None:
        self.needs = needs
        self.failure = ""  # CLASS's message for the last point that it could not compute
        self._has_run = False
        self._shot: dict[str, float] = {}  # h, by the arguments from which CLASS had to find it
        self._last: tuple[Cosmology, History | None, Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[Needs]]:
        return type(self), (self.needs,)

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
            # Once these settings have run, CLASS can object only to a value.
            if unread or (isinstance(error, CosmoSevereError) and not self._has_run):
                raise InputError(f"CLASS refuses its input: {self.failure}", name=unread or None) from error
            return None
        self._has_run = True
        return engine

    def background(self, cosmology: Cosmology) -> Background:
        rows, self._shot = [], {}
        for arguments in each_sample(cosmology):
            # The amplitude does not change the background, and CLASS would compute P(k) to find it.
            plain = {name: value for name, value in arguments.items() if name not in ("sigma8", "S8")}
            engine = self._computed(self._prepared(plain), ["thermodynamics"])
            if engine is None:
                rows.append(np.full(4 + len(Z_NODES), np.nan))
                continue
            self._shot[repr(arguments)] = h = engine.h()
            today = [h, engine.omega_b(), engine.Omega_m() * h**2, engine.th.YHe]
            rows.append(np.append(today, np.log(C_KM_S * engine.Hubble(Z_NODES))))
        table = np.array(rows)
        h, omega_b, omega_m, Y_He = table[:, :4].T.copy()
        return Background(h, omega_b, omega_m, Y_He, table[:, 4:].copy())

    def _engines(self, cosmology: Cosmology, history: History | None) -> Iterator[Any]:
        for sample, arguments in enumerate(each_sample(cosmology, len(history) if history else 1)):
            if arguments.keys() & _ANGLES and (h := self._shot.get(repr(arguments))):
                arguments = {name: value for name, value in arguments.items() if name not in _ANGLES} | {
                    "h": h
                }
            if history is None:
                yield self._prepared(arguments)
            elif np.isfinite(history.tau_reio[sample % len(history.tau_reio)]):
                yield self._prepared(arguments | history.class_table(sample))
            else:
                yield None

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
        cl, derived = zip(*((self._cl(engine), self._derived(engine)) for engine in engines), strict=True)
        return Spectra(
            *({name: np.array([row[name] for row in rows]) for name in rows[0]} for rows in (cl, derived))
        )

    def _cl(self, engine: Any) -> dict[str, Any]:
        if not self.needs.l_max:
            return {}
        if engine is None:
            return dict.fromkeys(CL_NAMES, np.full(self.needs.l_max + 1, np.nan))
        cl, unit = engine.lensed_cl(self.needs.l_max), (1e6 * engine.T_cmb()) ** 2
        return {name: cl[name] * (1 if name == "pp" else unit) for name in CL_NAMES}

    def _derived(self, engine: Any) -> dict[str, float]:
        return {
            name: np.nan if engine is None else class_derived(engine, name) for name in self.needs.derived
        }


def class_derived(engine: Any, name: str) -> float:
    from classy_reio import CosmoSevereError

    try:
        return engine.S8() if name == "S8" else engine.get_current_derived_parameters([name])[name]
    except CosmoSevereError as error:
        raise InputError(f"Neither eor-gp nor CLASS derives {name!r}.", name=name) from error
