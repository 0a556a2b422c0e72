"""`eor-gp train`: an emulator from a campaign, with its held-out scores."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base import formats
from eor_gp.base.errors import InputError, require_within
from eor_gp.base.folders import output_folder
from eor_gp.base.storage import write_arrays, write_json
from eor_gp.figures.emulator import draw_validation
from eor_gp.reionization.emulator.emulator import WEIGHTS_FILE, Emulator
from eor_gp.reionization.emulator_tables import HELD_OUT_FILE
from eor_gp.reports.summary import aligned
from eor_gp.sims.box.spectra import wavenumbers
from eor_gp.sims.training.campaign import read_design, read_part
from eor_gp.sims.training.networks import fit_networks
from eor_gp.sims.training.scores import compare, fit_error_model, score

MIN_HELD_OUT = 10


def train(campaign: str | Path, output: str | Path, *, effort: float = 1.0, seed: int = 1) -> dict[str, Any]:
    """Fit an emulator to the finished part of a campaign, write it to `output`, and return its scores.

    The held-out simulations set the emulator's error and nothing else.
    """
    require_within("effort", effort, 0.001, 20)
    require_within("The seed", seed, 0, 2**32 - 1)
    source, folder = Path(campaign), Path(output)
    design = read_design(source)
    table, held_out = read_part(source, "training"), read_part(source, "held-out")
    if len(held_out["z"]) < MIN_HELD_OUT:
        raise InputError(
            f"{source} has {len(held_out['z'])} held-out points, and scores need {MIN_HELD_OUT}."
        )
    counts = {"cosmologies": len(np.unique(table["task"])), "held_out": len(np.unique(held_out["task"]))}
    job = {"command": "train", "design": design.record(), **counts, "effort": effort, "seed": seed}
    # One thread, since the optimizers amplify the rounding that differs between thread counts.
    with output_folder(folder, job) as parts, threadpool_limits(1):
        k, k_mean = wavenumbers(design.box.cells, design.box.size)
        arrays = {"k": k, "k_mean": k_mean, **fit_networks(design, table, effort, seed, parts)}
        held = compare(Emulator(arrays | {"error_model": np.empty(0)}, job), held_out)
        scores = score(held, design.max_zeta)
        write_arrays(
            folder / WEIGHTS_FILE,
            formats.EMULATOR_WEIGHTS,
            arrays | {"error_model": fit_error_model(held, design)},
            job,
        )
        write_arrays(folder / HELD_OUT_FILE, formats.HELD_OUT, held.arrays(), job)
        draw_validation(folder, held)
        write_json(folder / "scores.json", formats.EMULATOR_SCORES, job | scores)
    return scores


def score_table(scores: Mapping[str, Any]) -> str:
    spectra = ("auto", "cross", "matter")
    named = scores["subsets"] | {f"k = {one['k']:.3f} h/Mpc": one for one in scores.get("bins", ())}
    rows = [["error in %: median / 95th", "points", *spectra]]
    for name, one in named.items():
        rows.append([name, str(one["points"]), *("{:.2f} / {:.2f}".format(*one[kind]) for kind in spectra)])
    lines = [f"R^2 of {name}: {value:.5f}" for name, value in scores.get("r2", {}).items()]
    lines += [f"Largest error of {name}: {value:.4f}" for name, value in scores["largest_error"].items()]
    return "\n".join([aligned(rows), "", *lines])
