"""The SKA's thermal noise at z = 8 against 21cmSense's, for the same stations. Needs `pip install 21cmsense`."""

import astropy.units as un
import numpy as np
import py21cmsense as sense
from astropy.cosmology import FlatLambdaCDM

from eor_gp.base.cosmology import NU_21
from eor_gp.likelihoods.interferometer import Instrument, wavelength
from eor_gp.theory.reference import depth_per_MHz

Z = 8.0
RADIUS = 500.0  # of the core, in m

core = sense.Observatory.from_profile("SKA-LOW1-core")
positions = core.antpos.to_value(un.m)
positions = positions - np.median(positions, axis=0)
positions = positions[np.hypot(*positions.T[:2]) < RADIUS]
ours = Instrument(stations=len(positions))

# One field at the zenith, for 1,000 hours in snapshots of a minute.
observation = sense.Observation(
    observatory=core.clone(
        antpos=positions * un.m, beam=sense.GaussianBeam(dish_size=ours.station_m * un.m), Trcv=0 * un.K
    ),
    frequency=NU_21 / (1 + Z) * un.MHz,
    tsky_amplitude=180 * un.K,
    tsky_ref_freq=180 * un.MHz,
    time_per_day=1 * un.min,
    lst_bin_size=1 * un.min,
    cosmo=FlatLambdaCDM(H0=67.8, Om0=0.31),
)
snapshots = observation.uv_coverage.sum() / (ours.stations * (ours.stations - 1) / 2)
observation = observation.clone(n_days=round(60 * ours.hours / snapshots))
k = 1.0 * sense.units.littleh / un.Mpc
delta2 = sense.PowerSpectrum(observation=observation).thermal_noise(k, observation.Trms)
theirs = delta2.to_value(un.mK**2) * 2 * np.pi**2 / 0.678**3
baselines = wavelength(Z) * np.hypot(*np.meshgrid(observation.ugrid, observation.vgrid, indexing="ij"))

# 21cmSense's cell has P = chi^2 y Omega T^2 / (t n), with Omega = 1.13 (1.06 lambda / d)^2. A filled disc puts
# n = N^2 (4 d^2 / pi D^2) O(b / D) baselines in it, where O is the disc's overlap with itself.
convention = 1.13 * (2.35 * 0.45) ** 2 / 4 * depth_per_MHz(Z) / (18.5 * np.sqrt((1 + Z) / 10))
print(f"{ours.stations} stations. Eq. 12: {ours.noise_power(Z):.0f} mK^2 Mpc^3.")
print("baseline/m  k_perp*Mpc  21cmSense  Eq. 12 for a filled disc  Eq. 12 / f_res")
for length in (100, 200, 400, 600, 800):
    ring = np.abs(baselines - length) < ours.station_m
    across = ours.k_perpendicular(length, Z)
    x = length / (2 * RADIUS)
    overlap = 2 / np.pi * (np.arccos(x) - x * np.sqrt(1 - x**2))
    of_21cmsense = 1 / np.mean(1 / theirs[ring])
    of_disc = ours.noise_power(Z) * convention / overlap
    of_eor_ska = ours.noise_power(Z) / ours.resolution(across, 0, Z)
    print(f"{length:10}  {across:10.3f}  {of_21cmsense:9.0f}  {of_disc:24.0f}  {of_eor_ska:14.0f}")
