"""The sampled error of C_HII in the paper's Table 2, against a quadrature along its ridge.

    python benchmarks/ridge_quadrature.py [gp_table2_a] [SEEDS]

At each C_HII on a grid, the other parameters are close to Gaussian, and Laplace's method integrates them out.
The quadrature shares the surrogate with the sampler, and nothing else.
"""

import itertools
import sys

import numpy as np

import eor_gp
from eor_gp.inference.fit import fit, statistics
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate.fitting import fit_posterior

ALONG = "C_HII"
CELLS = 36
NUDGE = 0.1  # standard deviations


def laplace(ln_density, centre, basis):
    """The peak near `centre`, a root of the covariance there, and ln of the integral. `basis` guesses the root."""
    size = len(centre)
    unit = np.eye(size)
    corners = [(unit[i], unit[j]) for i, j in itertools.product(range(size), repeat=2)]
    stencil = np.array([[a + b, a - b, b - a, -a - b] for a, b in corners]).reshape(-1, size)
    for _ in range(30):
        values = ln_density(centre + NUDGE * stencil @ basis).reshape(size, size, 4)
        curvature = -(values @ [1, -1, -1, 1]) / (2 * NUDGE) ** 2
        gradient = np.diag(values @ [1, 0, 0, -1]) / (4 * NUDGE)
        precisions, axes = np.linalg.eigh(curvature)
        root = axes.T / np.sqrt(np.abs(precisions))[:, None]
        step = root @ gradient
        basis = root @ basis
        centre = centre + step @ basis / max(np.linalg.norm(step) / 3, 1)
        if np.linalg.norm(step) < 0.02 and np.allclose(precisions, 1, atol=0.05):
            return centre, basis, ln_density(centre[None])[0] + np.linalg.slogdet(basis)[1]
    raise RuntimeError("Newton's method has not found the ridge.")


def quadrature(posterior):
    """The statistics of ALONG. The ridge is followed both ways from the starting values."""
    column = posterior.names.index(ALONG)
    box = posterior.box
    edges = np.linspace(box.lower[column], box.upper[column], CELLS + 1)
    grid = (edges[1:] + edges[:-1]) / 2
    ln_marginal = np.full(CELLS, -np.inf)
    middle = np.searchsorted(grid, box.start[column])
    for cells in (range(middle, CELLS), range(middle - 1, -1, -1)):
        peaks = [np.delete(box.start, column)] * 2
        basis = np.diag(np.delete(box.step, column)) / 10
        for cell in cells:

            def ln_density(others, value=grid[cell]):
                return posterior(np.insert(others, column, value, axis=1))

            peak, basis, ln_marginal[cell] = laplace(ln_density, 2 * peaks[-1] - peaks[-2], basis)
            peaks.append(peak)
    return statistics(grid, np.exp(ln_marginal - ln_marginal.max()))


def main(name="gp_table2_a", seeds="2"):
    first = fit_posterior(eor_gp.Posterior(eor_gp.read_param(name)))
    for seed in range(int(seeds)):
        result = fit(first.posterior, Sampling(seed=seed)) if seed else first
        found = statistics(result.samples[ALONG], result.weights)
        print(
            f"Seed {seed}: {found['mean']:.3f} +- {found['sd']:.3f}, converged: {result.converged}",
            result.notes,
        )
    print(
        {
            key: float(f"{statistics(values, first.weights)['sd']:.3g}")
            for key, values in first.samples.items()
        }
    )
    truth = quadrature(first.posterior)
    print(f"Quadrature: {truth['mean']:.3f} +- {truth['sd']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
