"""The scripts that interfaces.py times as processes: stock classy on a history, and Cobaya's evaluations."""

import sys

import numpy as np


def stock(**settings):
    """With every tenth row, since stock CLASS takes a table as one line of text."""
    import classy

    z, Q = np.loadtxt("rows600.txt")[::10].T
    xe = [*(1.08 * Q[:-1] + 2e-4), 0]
    cosmo = classy.Class()
    cosmo.set(settings, reio_parametrization="reio_inter", reio_inter_num=len(z))
    cosmo.set(reio_inter_z=",".join(f"{x:.4f}" for x in z), reio_inter_xe=",".join(f"{x:.5f}" for x in xe))
    return cosmo


def tau():
    print(stock().tau_reio())


def spectra():
    """What `history -o` makes: lensed spectra, those of a tanh with the same tau, and two figures."""
    import classy
    from matplotlib.figure import Figure

    output = {"output": "tCl pCl lCl", "lensing": "yes", "l_max_scalars": 2500}
    table = stock(**output)
    step = classy.Class()
    np.savetxt("peer_cl.txt", np.column_stack([*table.lensed_cl(2500).values()]))
    step.set(output, tau_reio=table.tau_reio())
    figures = {name: Figure(layout="constrained").subplots() for name in ("ee", "xe")}
    for cosmo in (table, step):
        figures["ee"].loglog(range(2, 101), cosmo.lensed_cl(100)["ee"][2:])
        figures["xe"].plot([cosmo.ionization_fraction(z) for z in np.linspace(0, 30, 300)])
    for name, axes in figures.items():
        for suffix in ("png", "pdf"):
            axes.figure.savefig(f"peer_{name}.{suffix}", dpi=200)


def cobaya(param, points):
    from cobaya.model import get_model

    if param == "stock":
        likelihood = {"external": lambda _self: _self.provider.get_param("tau_reio"), "requires": "tau_reio"}
        info = {"theory": {"classy": {"path": "global"}}, "likelihood": {"tau": likelihood}}
        info["params"], start = {"z_reio": {"prior": {"min": 6, "max": 9}}}, np.array([7.0])
    else:
        from eor_gp import read_param
        from eor_gp.adapters.cobaya_input import cobaya_input

        run = read_param(param)
        info, start = (
            cobaya_input(run) | {"sampler": None},
            np.array([p.default for p in run.varied.values()]),
        )
    model = get_model(info)
    for point in range(int(points)):
        assert np.isfinite(model.logposterior(start + 1e-10 * point).logpost)


if __name__ == "__main__":
    {"tau": tau, "spectra": spectra, "cobaya": cobaya}[sys.argv[1]](*sys.argv[2:])
