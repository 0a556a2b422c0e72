"""What decides the last bits of a result on this machine."""

from importlib.metadata import version

import llvmlite.binding
import numpy as np
from classy_reio import Class


def describe_arithmetic():
    """The processor, the numerical libraries, and a result each of BLAS and of CLASS as it was compiled."""
    matrix = np.exp(np.random.default_rng(0).normal(size=(50, 50)))
    cosmo = Class()
    cosmo.compute(["thermodynamics"])
    return {
        "processor": llvmlite.binding.get_host_cpu_name(),
        **{package: version(package) for package in ("numba", "numpy", "scipy")},
        "linear algebra": np.linalg.inv(matrix @ matrix).sum().item(),
        "CLASS": cosmo.theta_s_100(),
    }
