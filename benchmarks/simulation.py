"""The simulation's speed, memory and agreement beside SCRIPT and 21cmFAST, on Linux.

    OMP_NUM_THREADS=1 python benchmarks/simulation.py --script PYTHON --21cmfast PYTHON

Each PYTHON is the interpreter of an environment that has that peer (see docs/simulations.md); a peer left
out is skipped. With `--fixture FILE`, SCRIPT runs on a small box instead, and its output is kept for the tests.
"""

import argparse
import json
import math
import multiprocessing
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base.linear import CRITICAL_DENSITY_MSUN_MPC3, LinearCosmology, LinearSpectrum, growth
from eor_gp.sims import Box, Density, Realization
from eor_gp.sims.box.bubbles import ionized_fraction

PEERS = str(Path(__file__).with_name("simulation_peers.py"))
COSMOLOGY = LinearCosmology()
SPECTRUM = LinearSpectrum(COSMOLOGY)
Z = 7.0
LOG10_MMIN = 9.0
ZETA = 15.0
Q_HII = (0.35, 0.53, 0.70, 0.95)  # at which single maps are compared


def seconds(work: Callable[[], Any]) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def spectra_of(density: Density) -> None:
    """Ionize and measure the fiducial model, as `Simulation` does."""
    density.measure(ionized_fraction(density.delta, density.collapsed_fraction(LOG10_MMIN), ZETA))


def seed_to_spectra(box: Box, threads: int) -> None:
    """A whole simulation."""
    spectra_of(Realization(SPECTRUM, box, seed=1, threads=threads).density(Z))


def time_in_this_process(box: Box, thread_counts: list[int]) -> tuple[list[float], float]:
    """Seconds from a seed to spectra on each number of threads in turn, and the process's peak memory in GB."""
    seed_to_spectra(Box(size=32, cells=16, particles=16), threads=1)  # loads the compiled kernels
    times = [seconds(partial(seed_to_spectra, box, threads)) for threads in thread_counts]
    peak_kB = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return times, int(peak_kB) * 1024 / 1e9


def time_in_new_process(box: Box, thread_counts: list[int]) -> tuple[list[float], float]:
    """The same in a process whose peak memory is that of this box alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_in_this_process, box, thread_counts).result()


def write_snapshot(path: Path, realization: Realization) -> None:
    """Write the particles, at rest, as a GADGET-2 file in kpc/h and 1e10 Msun/h."""
    n = realization.box.particles
    size = realization.box.size
    linear, second_order_ratio = growth(Z, COSMOLOGY.Omega_m, COSMOLOGY.w0)
    shifts = realization.displacements[..., :n]
    in_boxes = (np.indices((n, n, n), np.float32) + 0.5) / n
    in_boxes += linear * (shifts[:3] + second_order_ratio * linear * shifts[3:]) / (2 * math.pi)
    positions = np.moveaxis(in_boxes % 1 * 1e3 * size, 0, -1).astype(np.float32, order="C")

    # GADGET has six types of particle, of which the second is dark matter.
    counts = struct.pack("<6i", 0, n**3, 0, 0, 0, 0)
    mass = CRITICAL_DENSITY_MSUN_MPC3 / 1e10 * COSMOLOGY.Omega_m * (size / n) ** 3
    header = [
        counts,
        struct.pack("<6d", 0, mass, 0, 0, 0, 0),
        struct.pack("<2d", 1 / (1 + Z), Z),
        struct.pack("<2i", 0, 0),  # no star formation or feedback
        counts,
        struct.pack("<2i", 0, 1),  # no cooling, and one file
        struct.pack("<4d", 1e3 * size, COSMOLOGY.Omega_m, 1 - COSMOLOGY.Omega_m, COSMOLOGY.h),
    ]
    velocities = bytes(positions.nbytes)
    identities = np.arange(n**3, dtype=np.int32).tobytes()
    with path.open("wb") as file:
        for block in (b"".join(header).ljust(256, b"\0"), positions.tobytes(), velocities, identities):
            length = struct.pack("<i", len(block))
            file.writelines([length, block, length])


def compare_with_script(python: str, folder: Path, box: Box) -> None:
    """Give SCRIPT our particles, and print how its times and fields compare. Its output stays in `folder`."""
    realization = Realization(SPECTRUM, box, seed=1)
    write_snapshot(folder / "snapshot", realization)
    command = [python, PEERS, "script", str(folder)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as peer:
        if "ready\n" not in iter(peer.stdout.readline, ""):
            raise SystemExit("SCRIPT failed.")
        theirs = {name: np.array(array, order="C") for name, array in np.load(folder / "script.npz").items()}

        our_time = min(seconds(lambda: spectra_of(realization.density(Z))) for _ in range(5))
        their_time = theirs["pipeline"]
        print(
            f"Particles to spectra: {our_time:.3f} s, SCRIPT {their_time:.1f} s, ratio {their_time / our_time:.0f}"
        )

        density = Density(theirs["delta"], box.size, Z, SPECTRUM)
        delta_difference = realization.density(Z).delta - density.delta
        fcoll_ratio = density.mass_mean(density.collapsed_fraction(LOG10_MMIN)) / density.mass_mean(
            theirs["fcoll"]
        )
        print(f"Density: rms difference {delta_difference.std():.0e}. Mean f_coll: {fcoll_ratio - 1:+.2%}")

        for index in range(len(Q_HII)):
            compare_map(peer, density, theirs, index)
        peer.communicate()


def compare_map(peer: subprocess.Popen, density: Density, theirs: dict[str, np.ndarray], index: int) -> None:
    """Time SCRIPT's map at Q_HII[index] and ours by turns, on its fields, and print how they compare."""
    zeta = theirs["zeta"][index]
    our_map = partial(ionized_fraction, density.delta, theirs["fcoll"], zeta)
    our_time = math.inf
    their_time = math.inf
    for _ in range(8):
        print(zeta, file=peer.stdin)
        their_time = min(their_time, float(peer.stdout.readline()))
        our_time = min(our_time, seconds(our_map))
    x_hii = our_map()
    measured = density.measure(x_hii)
    spectra_ratio = np.array([measured.auto, measured.cross, measured.matter]) / theirs["spectra"][index]
    print(
        f"Map at Q_HII = {Q_HII[index]:.2f}: {1e3 * our_time:.1f} ms, SCRIPT {1e3 * their_time:.0f} ms,"
        f" ratio {their_time / our_time:.1f}; rms difference {(x_hii - theirs['x_hii'][index]).std():.0e},"
        f" spectra {np.abs(spectra_ratio - 1).max():.0e}"
    )


def time_whole_simulations(folder: Path, python_of_21cmfast: str | None) -> None:
    """Print the time and memory of the default box, beside 21cmFAST's if it is given, and of a larger one."""
    times, memory = time_in_new_process(Box(), [1, 2] * 6)
    first = times[0]
    one_thread = min(times[::2])
    two_threads = min(times[1::2])
    print(f"Whole simulation: {one_thread:.2f} s ({first:.2f} s as a process's first), {memory:.2f} GB")
    print(f"Two threads: {two_threads:.2f} s, ratio {one_thread / two_threads:.2f}")
    if python_of_21cmfast:
        printed = subprocess.check_output(
            [python_of_21cmfast, PEERS, "21cmfast", folder], text=True, cwd=folder
        )
        peer = json.loads(printed.splitlines()[-1])
        print(f"21cmFAST: {peer['seconds']:.1f} s, {peer['GB']:.2f} GB; ratio {peer['seconds'] / first:.1f}")
    times, memory = time_in_new_process(Box(size=512, cells=256, particles=512), [1, 1])
    large = min(times)
    print(f"256^3 cells, 512^3 particles: {large:.1f} s ({large / one_thread:.1f} times), {memory:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--script", metavar="PYTHON")
    parser.add_argument("--21cmfast", metavar="PYTHON", dest="python_of_21cmfast")
    parser.add_argument("--fixture", metavar="FILE", type=Path)
    options = parser.parse_args()
    if options.fixture and not options.script:
        parser.error("--fixture needs --script.")
    box = Box(size=40, cells=20, particles=40) if options.fixture else Box()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        job = {
            **asdict(box),
            **asdict(COSMOLOGY),
            "z": Z,
            "log10_Mmin": LOG10_MMIN,
            "zeta": ZETA,
            "Q_HII": Q_HII,
        }
        (folder / "job.json").write_text(json.dumps(job))
        if options.script:
            compare_with_script(options.script, folder, box)
        if options.fixture:
            fields = dict(np.load(folder / "script.npz"))
            del fields["pipeline"]
            np.savez_compressed(options.fixture, **fields)
        else:
            time_whole_simulations(folder, options.python_of_21cmfast)


if __name__ == "__main__":
    main()
