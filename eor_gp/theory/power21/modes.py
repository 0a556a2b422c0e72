"""The Fourier modes of a survey, and the power that it infers for them if its cosmology is not the true one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import Background
from eor_gp.theory.reference import reference_distance, reference_hubble

from .spectrum import Spectrum21


@dataclass(frozen=True, eq=False, kw_only=True)
class Modes:
    """Modes as a survey labels them, in the reference cosmology.

    Attributes:
        z: The redshifts: (z,).
        k: The wavenumbers at each, in 1/Mpc: (z, modes).
        mu: The cosines of their angles to the line of sight: (z, modes).
    """

    z: Array
    k: Array
    mu: Array

    def apparent_power(
        self, spectrum: Spectrum21, background: Background, *, sigma_nl: Array, bias: Array | float = 1.0
    ) -> Array:
        """The power after Alcock and Paczynski's distortion and the fingers of God.

        This is Eq. 14 of Mukherjee, Dey & Pal (2024), without the instrument's resolution and noise.

        Args:
            spectrum: The true power, at the redshifts `z`.
            background: The true cosmology.
            sigma_nl: The length in Mpc over which random velocities blur the line of sight: (samples,) or (1,).
            bias: A factor on the brightness: (samples or 1, z).

        Returns:
            P_21 in mK^2 Mpc^3: (samples, z, modes).
        """
        # Each is a true wavenumber over the reference one: (samples, z, 1).
        along = (background.hubble(self.z) / self._hubble)[..., None]
        across = (self._distance / background.transverse_distance(self.z))[..., None]

        # Each is a true wavenumber squared, over the reference k^2: (samples, z, modes).
        parallel = along**2 * self._mu2
        total = parallel + across**2 * (1 - self._mu2)

        power = spectrum.at(ln_k=self._ln_k + 0.5 * np.log(total), mu2=parallel / total)
        fingers_of_god = np.exp(-(sigma_nl[:, None, None] ** 2) * self.k**2 * parallel)
        volume_ratio = across**2 * along
        return power * fingers_of_god * (volume_ratio * np.square(bias)[..., None])

    @cached_property
    def _ln_k(self) -> Array:
        return np.log(self.k)

    @cached_property
    def _mu2(self) -> Array:
        return self.mu**2

    @cached_property
    def _hubble(self) -> Array:
        return reference_hubble(self.z)

    @cached_property
    def _distance(self) -> Array:
        return reference_distance(self.z)
