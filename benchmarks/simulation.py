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

from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.sims import Box, Density, Realization, ionize

PEERS = str(Path(__file__).with_name("simulation_peers.py"))
COSMOLOGY, Z, Q_HII = LinearCosmology(), 7.0, (0.35, 0.53, 0.70, 0.95)
SPECTRUM = LinearSpectrum(COSMOLOGY)


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def to_spectra(realization: Realization) -> None:
    density = realization.density(Z)
    del realization
    density.measure(density.ionize(density.collapsed_fraction(9.0), 15.0))


def _whole(box: Box, threads: list[int]) -> tuple[list[float], float]:
    def run(grid: Box, count: int) -> None:
        to_spectra(Realization(SPECTRUM, grid, 1, threads=count))

    run(Box(32, 16, 16), 1)  # loads the compiled kernels
    times = [seconds(partial(run, box, count)) for count in threads]
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return times, int(peak) * 1024 / 1e9


def whole(box: Box, threads: list[int]) -> tuple[list[float], float]:
    """Seconds from a seed to spectra on each number of threads in turn, and peak GB, in a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_whole, box, threads).result()


def write_snapshot(path: Path, realization: Realization) -> None:
    """The particles at rest, as a GADGET-2 file in kpc/h."""
    n, size, (linear, second) = (
        realization.box.particles,
        realization.box.size,
        growth(Z, COSMOLOGY.Omega_m, -1.0),
    )
    shifts = realization.displacements[..., :n]
    turns = (np.indices((n, n, n), np.float32) + 0.5) / n
    turns += linear * (shifts[:3] + second * linear * shifts[3:]) / (2 * math.pi)
    positions = np.moveaxis(turns % 1 * 1e3 * size, 0, -1).astype(np.float32, order="C")
    counts, mass = (0, n**3, 0, 0, 0, 0), 27.755 * COSMOLOGY.Omega_m * (size / n) ** 3
    universe = (1e3 * size, COSMOLOGY.Omega_m, 1 - COSMOLOGY.Omega_m, COSMOLOGY.h)
    header = struct.pack(
        "<6i8d2i6i2i4d", *counts, 0, mass, 0, 0, 0, 0, 1 / (1 + Z), Z, 0, 0, *counts, 0, 1, *universe
    )
    identities = np.arange(n**3, dtype=np.int32).tobytes()
    with path.open("wb") as file:
        for block in (header.ljust(256, b"\0"), positions.tobytes(), bytes(positions.nbytes), identities):
            file.writelines([struct.pack("<i", len(block)), block, struct.pack("<i", len(block))])


def against_script(python: str, folder: Path, box: Box) -> None:
    realization = Realization(SPECTRUM, box, 1)
    write_snapshot(folder / "snapshot", realization)
    command, pipe = [python, PEERS, "script", str(folder)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as peer:
        assert peer.stdin and peer.stdout
        if "ready\n" not in iter(peer.stdout.readline, ""):
            raise SystemExit("SCRIPT failed.")
        theirs = {name: np.array(array, order="C") for name, array in np.load(folder / "script.npz").items()}
        ours = min(seconds(partial(to_spectra, realization)) for _ in range(5))
        ratio = theirs["pipeline"] / ours
        print(f"Particles to spectra: {ours:.3f} s, SCRIPT {theirs['pipeline']:.1f} s, ratio {ratio:.0f}")
        difference = realization.density(Z).delta - theirs["delta"]
        density = Density(theirs["delta"], box.size, Z, SPECTRUM)
        means = [density.mass_mean(fcoll) for fcoll in (density.collapsed_fraction(9.0), theirs["fcoll"])]
        print(f"Density: rms difference {difference.std():.0e}. Mean f_coll: {means[0] / means[1] - 1:+.2%}")
        for Q, zeta, x_hii, spectra in zip(
            Q_HII, theirs["zeta"], theirs["x_hii"], theirs["spectra"], strict=True
        ):
            work, times = partial(density.ionize, theirs["fcoll"], zeta), []
            for _ in range(8):
                print(zeta, file=peer.stdin)
                times.append((float(peer.stdout.readline()), seconds(work)))
            (slow, fast), found = np.min(times, axis=0), ionize(theirs["delta"], theirs["fcoll"], zeta)
            measured = density.measure(found)
            apart = np.abs(np.array([measured.auto, measured.cross, measured.matter]) / spectra - 1).max()
            print(
                f"Map at Q_HII = {Q:.2f}: {1e3 * fast:.1f} ms, SCRIPT {1e3 * slow:.0f} ms, ratio {slow / fast:.1f};"
                f" rms difference {(found - x_hii).std():.0e}, spectra {apart:.0e}"
            )
        peer.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--script", metavar="PYTHON")
    parser.add_argument("--21cmfast", metavar="PYTHON", dest="fast")
    parser.add_argument("--fixture", metavar="FILE", type=Path)
    options = parser.parse_args()
    box = Box(40.0, 20, 40) if options.fixture else Box()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "job.json").write_text(json.dumps(asdict(box) | asdict(COSMOLOGY) | {"Q_HII": Q_HII}))
        if options.script:
            against_script(options.script, folder, box)
        if options.fixture:
            kept = {
                name: array for name, array in np.load(folder / "script.npz").items() if name != "pipeline"
            }
            np.savez_compressed(options.fixture, **kept)
            return
        times, memory = whole(box, [1, 2] * 6)
        first, one, two = times[0], min(times[::2]), min(times[1::2])
        print(f"Whole simulation: {one:.2f} s ({first:.2f} s as a process's first), {memory:.2f} GB")
        print(f"Two threads: {two:.2f} s, ratio {one / two:.2f}")
        if options.fast:
            printed = subprocess.check_output(
                [options.fast, PEERS, "21cmfast", scratch], text=True, cwd=scratch
            )
            peer = json.loads(printed.splitlines()[-1])
            print(
                f"21cmFAST: {peer['seconds']:.1f} s, {peer['GB']:.2f} GB; ratio {peer['seconds'] / first:.1f}"
            )
    times, large = whole(Box(512.0, 256, 512), [1, 1])
    print(f"256^3 cells, 512^3 particles: {min(times):.1f} s ({min(times) / one:.1f} times), {large:.2f} GB")


if __name__ == "__main__":
    main()
