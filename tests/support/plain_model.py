"""The model written plainly with george and solve_ivp: the baseline for speed, and the reference for accuracy."""

from itertools import pairwise

import george
import numpy as np
from scipy.integrate import quad, solve_ivp

MPC = 3.0857e24  # cm
H0, OMEGA_B, OMEGA_M, Y = 67.8e5 / MPC, 0.02237 / 0.678**2, 0.14247 / 0.678**2, 0.24527
OMEGA_R = 4.1826e-5 / 0.678**2
N_H = (1 - Y) * OMEGA_B * 3 * H0**2 / (8 * np.pi * 6.67428e-8) / 1.673575e-24
F_HE = Y / (3.9715 * (1 - Y))
NODES = np.array([4.0, 6.0, 8.0, 10.0])


def hubble(z):
    return H0 * np.sqrt(OMEGA_M * (1 + z) ** 3 + OMEGA_R * (1 + z) ** 4 + 1 - OMEGA_M - OMEGA_R)


def mean_curve(z, pivot, a, b, z1):
    def shape(z):
        return -np.log10(10 ** (a * (z - z1)) + 10 ** (b * (z - z1)))

    return pivot + shape(z) - shape(6.0)


def through_nodes(z, values, mean, length):
    gp = george.GP(george.kernels.ExpSquaredKernel(length**2))
    gp.compute(NODES)
    return mean_curve(z, *mean) + gp.predict(values - mean_curve(NODES, *mean), z, return_cov=False)


def rates(z, log10_emissivity, clumping, absorbed=0.0):
    """Ionizations per atom and recombinations per ion, per unit fall in z."""
    dt_dz = 1 / ((1 + z) * hubble(z))
    source = dt_dz * 10**log10_emissivity / (N_H * MPC**3)
    return source, dt_dz * clumping * 1.43e-13 * (1 + F_HE) * N_H * (1 + z) ** 3 + absorbed * source


def opacity(z, Q):
    floor = 2.1e-4 * ((1 + z) / 21) ** 0.125
    xe = floor + (1 + F_HE - floor) * Q + F_HE * (1 + np.tanh((3.5 - z) / 0.5)) / 2
    return 2.99792458e10 * 6.6524616e-25 * N_H * (1 + z) ** 2 * xe / hubble(z)


def tight_history(log10_emissivity, clumping, absorbed, z):
    """Q at `z`, and tau, for two functions of redshift. Events find where Q reaches 1 and where it leaves."""
    now, Q, pieces = 30.0, 0.0, []
    fine = np.linspace(30, 0, 30001)
    source, sink = rates(fine, log10_emissivity(fine), clumping(fine), absorbed)

    def slope(z, Q):
        source, sink = rates(z, log10_emissivity(z), clumping(z), absorbed)
        return sink * Q - source

    def full(z, Q):
        return Q[0] - 1 - 1e-12

    full.terminal, full.direction = True, 1
    while now > 0:
        solution = solve_ivp(
            slope, (now, 0), [Q], events=full, dense_output=True, rtol=1e-9, atol=1e-12, max_step=0.25
        )
        pieces.append((now, solution.t[-1], solution.sol))
        fading = fine[(fine < solution.t[-1]) & (source < sink)]
        now, Q = (fading[0] if len(fading) else 0.0), 1.0

    def history(z):
        return next((float(curve(z)[0]) for high, low, curve in pieces if low <= z <= high), 1.0)

    corners = sorted({0.0, 3.5, 30.0, *(end for piece in pieces for end in piece[:2])})
    spans = pairwise(corners)
    tau = sum(
        quad(lambda z: opacity(z, history(z)), low, high, epsabs=1e-8, limit=200)[0] for low, high in spans
    )
    return np.array([history(each) for each in z]), tau


def log_posterior(point, mean, length, data):
    """One evaluation of `nodes`, with solve_ivp's tolerance set for Q to 1e-3. `data` are UV, Q_HII and tau."""
    log10_fesc_xi, clumping, *values = point
    z = np.linspace(0, 30, 601)
    log10_rho = through_nodes(z, np.array(values), mean, length)

    def slope(at, Q):
        source, sink = rates(at, log10_fesc_xi + np.interp(at, z, log10_rho), clumping)
        return sink * Q - source

    solution = solve_ivp(slope, (30, 0), [0.0], t_eval=z[::-1], rtol=1e-5, atol=1e-8)
    Q = np.minimum(solution.y[0, ::-1], 1)
    models = [np.interp(data[0].z, z, log10_rho), np.interp(data[1].z, z, Q), np.trapezoid(opacity(z, Q), z)]
    residuals = [(model - rows.centre, rows) for model, rows in zip(models, data, strict=True)]
    return -0.5 * sum(
        np.sum((r / np.where(r < 0, rows.sigma_lo, rows.sigma_hi)) ** 2) for r, rows in residuals
    )
