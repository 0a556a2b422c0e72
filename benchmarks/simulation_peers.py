"""The peers' side of simulation.py, which runs this file under their own interpreters."""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np


def run_script(folder: Path) -> dict:
    """From the snapshot to spectra through SCRIPT's public classes, then each map on its own."""
    import script

    job, where = json.loads((folder / "job.json").read_text()), str(folder)
    start = time.perf_counter()
    data = script.default_simulation_data(
        str(folder / "snapshot"), where, omega_b=job["Omega_b"], sigma_8=job["sigma8"], ns=job["n_s"]
    )
    fields = script.matter_fields(data, job["cells"], where)
    maps, delta, fcoll = (
        script.ionization_map(fields),
        fields.densitycontr_arr,
        fields.get_fcoll_for_Mmin(9.0),
    )

    def spectra(x_hii: np.ndarray) -> list:
        neutral, fundamental = (1 - x_hii) * (1 + delta), 2 * np.pi / job["size"] * (1 - 1e-5)
        bins = {"nbins": 10, "kmin": fundamental, "kmax": fundamental * job["cells"] / 2, "log_bins": True}
        pairs = ((neutral, neutral), (neutral, delta), (delta, delta))
        return [script.compute_cross_powspec(a, b, job["size"], **bins)[1] for a, b in pairs]

    spectra(maps.get_qi(15 * fcoll))
    result = {"pipeline": time.perf_counter() - start, "delta": delta, "fcoll": fcoll}
    result["zeta"] = np.array(job["Q_HII"]) / np.mean(fcoll * (1 + delta), dtype=float)
    result["x_hii"] = [maps.get_qi(np.float32(zeta) * fcoll) for zeta in result["zeta"]]
    result["spectra"] = [spectra(x_hii) for x_hii in result["x_hii"]]
    result["fcoll_8_10"] = [fields.get_fcoll_for_Mmin(mass) for mass in (8.0, 10.0)]
    odd = (slice(15),) * 3
    cube = {"box": 30.0, "z": 7.0, "omega_m": 0.3, "omega_l": 0.7, "h": 0.7}
    small = script.ionization_map(densitycontr_arr=np.asfortranarray(delta[odd]), **cube)
    result["x_hii_odd"] = small.get_qi(np.asfortranarray(15 * fcoll[odd]))
    np.savez(folder / "script.npz", **result)
    # The driver asks for one map at a time, so that it can time its own in between.
    print("ready", flush=True)
    for line in sys.stdin:
        photons, start = np.float32(line) * fcoll, time.perf_counter()
        maps.get_qi(photons)
        print(time.perf_counter() - start, flush=True)
    return {}


def run_21cmfast(folder: Path) -> dict:
    """Its simplest model, on the same grids, with 2LPT and no cache."""
    import py21cmfast as p21

    job = json.loads((folder / "job.json").read_text())
    inputs = p21.InputParameters.from_template(
        "const-zeta",
        random_seed=1,
        HII_DIM=job["cells"],
        DIM=job["particles"],
        BOX_LEN=job["size"] / job["h"],
        N_THREADS=1,
        PERTURB_ALGORITHM="2LPT",
    )
    start = time.perf_counter()
    initial = p21.compute_initial_conditions(inputs=inputs, write=False)
    field = p21.perturb_field(redshift=7.0, initial_conditions=initial, write=False)
    ionized = p21.compute_ionization_field(perturbed_field=field, initial_conditions=initial, write=False)
    p21.brightness_temperature(ionized_box=ionized, perturbed_field=field, write=False)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}


if __name__ == "__main__":
    print(json.dumps({"script": run_script, "21cmfast": run_21cmfast}[sys.argv[1]](Path(sys.argv[2]))))
