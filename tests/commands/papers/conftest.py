import re
from functools import partial
from importlib import import_module

import pytest

import eor_gp
from eor_gp.inference.sampling.settings import Sampling


@pytest.fixture
def reproduced(tmp_path, monkeypatch, drawn):
    """Runs `reproduce` on few samples and with only the `free` parameters varied. Gives its summary and cells."""

    def run(target, free=None, simplify=lambda run: run):
        def read_param(name):
            run = eor_gp.read_param(name)
            for parameter in run.varied.keys() - set(free or run.varied):
                run = run.with_parameter(parameter, step=0.0)
            return simplify(run)

        paper = import_module(f"eor_gp.commands.papers.{target.replace('-', '_')}")
        monkeypatch.setattr(paper, "read_param", read_param)
        monkeypatch.setattr("eor_gp.commands.reproduce.Sampling", partial(Sampling, ess=300))
        summary = eor_gp.reproduce(target, tmp_path, workers=1)
        lines = (tmp_path / "table.txt").read_text().partition("\n\n")[0].splitlines()
        return summary, [re.split(r"\s{2,}", line) for line in lines]

    return run
