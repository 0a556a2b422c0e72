"""One evaluation of the `nodes` posterior, against the same model written plainly with george and solve_ivp."""

import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp import Posterior
from eor_gp.inference.reconstruction import model_run

from support import plain_model

HELD = {"log10_rho_pivot": 26.1, "uv_a": 0.18, "uv_b": 0.68, "uv_z1": 9.2, "gp_log10_length": 0.5}


def best(call, number):
    return min(timeit.repeat(call, number=number, repeat=7)) / number


def main():
    posterior = Posterior(model_run("nodes", {"eor_uv": {}, "eor_qhii": {}, "eor_tau": {}}, HELD))
    points = posterior.box.draw(2560, np.random.default_rng(0))
    data = [likelihood.data for likelihood in posterior.likelihoods.values()]

    def plain():
        return [
            plain_model.log_posterior(point, [*HELD.values()][:4], 10**0.5, data) for point in points[:20]
        ]

    print(f"largest relative difference in ln L: {np.abs(plain() / posterior(points[:20]) - 1).max():.1e}")
    baseline = best(plain, 1) / 20
    print(f"george and solve_ivp  {1e6 * baseline:8.1f} us")
    for size in (1, 256, 2560):
        ours = best(lambda size=size: posterior(points[:size]), 1 + 3000 // (size + 20)) / size
        print(f"batches of {size:<10} {1e6 * ours:8.1f} us   {baseline / ours:5.0f} times faster")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
