"""What a run asks of CLASS beyond its background."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .power import wavenumbers

OF_MATTER_POWER = frozenset({"sigma8", "sigma8_cb", "S8"})  # derived parameters that need P(k)
_LOWEST_H = 0.4  # for turning a k in 1/Mpc into one in h/Mpc


@dataclass(frozen=True, kw_only=True)
class ClassRequest:
    """The outputs that are read from each run of CLASS. With CLASS's arguments, it is that run's cache key.

    Attributes:
        l_max: The highest multipole of the lensed C_l, or 0 for none.
        all_cl: Whether bb and tp are among them.
        k_max: The highest k of the linear matter power in 1/Mpc, or 0 for none.
        z_max: Its highest redshift.
        derived: The names of CLASS's derived parameters, sorted.
    """

    l_max: int = 0
    all_cl: bool = False
    k_max: float = 0.0
    z_max: float = 0.0
    derived: tuple[str, ...] = ()

    @property
    def beyond_background(self) -> bool:
        """Whether anything at all is asked for."""
        return bool(self.l_max or self.k_max or self.derived)

    @property
    def cl_names(self) -> tuple[str, ...]:
        """The angular spectra that are read."""
        if not self.l_max:
            return ()
        return ("tt", "te", "ee", "pp", "bb", "tp") if self.all_cl else ("tt", "te", "ee", "pp")

    @property
    def power_z_max(self) -> float:
        """The top of the matter power's table, which needs some span to give a growth rate."""
        return max(self.z_max, 1.0)

    def added_to(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """CLASS's `arguments`, with the settings that make it compute these outputs.

        A limit that `arguments` already sets higher is kept.
        """
        extended = dict(arguments)
        outputs = set(str(arguments.get("output", "")).replace(",", " ").split())
        if self.l_max:
            outputs |= {"tCl", "pCl", "lCl"}
            extended["lensing"] = "yes"
            extended["l_max_scalars"] = max(self.l_max, int(arguments.get("l_max_scalars", 0)))
        if self.k_max or OF_MATTER_POWER.intersection(self.derived):
            outputs.add("mPk")
        if self.k_max:
            k_top = max(1.0, round(float(wavenumbers(self.k_max)[-1]) + 0.05, 1))
            if "P_k_max_h/Mpc" in arguments:
                extended["P_k_max_h/Mpc"] = max(k_top / _LOWEST_H, float(arguments["P_k_max_h/Mpc"]))
            else:
                extended["P_k_max_1/Mpc"] = max(k_top, float(arguments.get("P_k_max_1/Mpc", 0)))
            extended["z_max_pk"] = max(self.power_z_max, float(arguments.get("z_max_pk", 0)))
        extended["output"] = " ".join(sorted(outputs))
        return extended
