"""eor-gp against stock classy: the same values, or the same rejection?

    python benchmarks/drop_in.py class [EXPLANATORY_INI]
    python benchmarks/drop_in.py cobaya
    MONTEPYTHON_DIR=... python benchmarks/drop_in.py montepython [NAME...]

The first two try each input as it is, and again with a model of eor-gp. Given CLASS's explanatory.ini, the first
also lists the options that no input sets. It needs the `test` extra.
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import eor_gp

from support import drop_in, hosts

# One of MontePython's likelihoods, to stand for those whose code or data are not installed.
PROBE = """from montepython.likelihood_class import Likelihood


class probe(Likelihood):
    def __init__(self, path, data, command_line):
        Likelihood.__init__(self, path, data, command_line)
        self.need_cosmo_arguments(data, {"output": "tCl pCl lCl mPk", "lensing": "yes", "l_max_scalars": 40})

    def loglkl(self, cosmo, data):
        return -1e9 * cosmo.lensed_cl(30)["tt"][2:].sum() - cosmo.sigma8() - cosmo.angular_distance(1.0) / 1000
"""
COARSE = f"\ndata.cosmo_arguments.update({drop_in.COARSE})\n"


def report(outcomes):
    """Print each difference, and the counts, for (title, with_model, differences, whether stock rejects)."""
    counts = Counter()
    for title, with_model, differences, rejected in outcomes:
        verdict = "the same rejection" if rejected else "the same values"
        if differences:
            verdict = "DIFFERENT"
            print(f"{title}{', with a model' if with_model else ''}: {str(differences)[:300]}", flush=True)
        counts["with a model" if with_model else "as it is", verdict] += 1
    for (mode, verdict), count in sorted(counts.items()):
        print(f"{mode:13}{count:4}  {verdict}")


def class_outcomes(explanatory=None):
    cases = drop_in.WITHOUT_SPECTRA | drop_in.WITH_SPECTRA
    if explanatory:
        options = set(re.findall(r"^#? ?([\w*^{}/|]+) *=", Path(explanatory).read_text(), re.MULTILINE))
        unset = sorted(options.difference(*cases.values()))
        print(f"{len(options) - len(unset)} of {len(options)} options are set. Not set: {unset}")
    for title, settings in cases.items():
        for with_model in (False, True):
            yield title, with_model, *drop_in.class_differences(settings, with_model)


def cobaya_outcomes():
    """Each preset for classy, and each choice of model in the place of that of the preset for Planck 2018."""
    from cobaya.cosmo_input import input_database

    presets = {name: each for name, each in input_database.preset.items() if each.get("theory") == "classy"}
    choices = {name: {"preset": name} for name in presets}
    for part, usual in input_database.planck_base_model.items():
        for name in getattr(input_database, part).keys() - {usual, input_database.none}:
            choices[f"{part} {name}"] = {"preset": "planck_2018_classy", part: name}
    for title, choice in sorted(choices.items()):
        for with_model in (False, True):
            outcome = drop_in.cobaya_differences(with_model, **choice)
            if outcome:
                yield title, with_model, *outcome


def at_start(setup, text, name):
    """ln L and the derived parameters at the starting values, or the last line of the error."""
    (setup / f"{name}.param").write_text(text)
    for attempt in ("first", "again"):  # a likelihood that has no mock writes one, and stops
        try:
            return hosts.montepython_loglikes(setup, f"{name}.param", setup / f"{name}-{attempt}", [{}])[0]
        except AssertionError as error:
            if "FiducialModelWritten" not in str(error):
                return {"rejection": re.findall(r"^([\w.]*(?:Error|error)):", str(error), re.MULTILINE)[-1:]}
    return {"rejection": ["no mock"]}


def with_probe(text):
    """The same cosmology, with `probe` for its likelihoods and their parameters."""
    of_others = re.compile(r"'nuisance'|'derived_lkl'|over_sampling|data\.experiments")
    lines = [line for line in text.splitlines() if line.startswith("data.") and not of_others.search(line)]
    return "\n".join(["data.experiments = ['probe']", *lines, "data.cosmo_arguments['delta_l_max'] = 40"])


def montepython_outcomes(*names):
    """Each example as it is if it runs with stock classy, and otherwise its cosmology with `probe`."""
    with tempfile.TemporaryDirectory() as scratch:
        stock = hosts.stock_setup(Path(scratch, "stock"))
        ours = Path(scratch, "ours")
        eor_gp.montepython_setup(hosts.MONTEPYTHON, ours)
        for setup in (stock, ours):
            (setup / "overlay/likelihoods/probe").mkdir()
            (setup / "overlay/likelihoods/probe/__init__.py").write_text(PROBE)
            (setup / "overlay/likelihoods/probe/probe.data").write_text("probe.use_nuisance = []\n")
        for file in sorted((hosts.MONTEPYTHON / "input").glob("*.param")):
            if not names or file.stem in names:
                yield from example_outcomes(file, stock, ours)


def example_outcomes(file, stock, ours):
    # MontePython's line for the table of helium makes stock classy reject every point.
    text = re.sub(r".*sBBN file.*", "", file.read_text()) + COARSE
    expected = at_start(stock, text, file.stem)
    title = file.stem
    if "rejection" in expected:
        text = with_probe(text) + "\n"
        title += "-probe"
        expected = at_start(stock, text, title)
    print(title, expected.get("rejection", expected.get("total")), flush=True)
    found = at_start(ours, text, title)
    if "rejection" in expected or "rejection" in found:
        yield title, False, {} if found == expected else (found, expected), "rejection" in expected
        return
    has_short_step = 1 - 1e-12 < expected.pop("stock rescaling") < 1
    tolerance = drop_in.STEP_TOLERANCE if has_short_step else 1e-9
    unequal = [name for name in expected if not drop_in.agree(found[name], expected[name], tolerance)]
    yield title, False, {name: (found[name], expected[name]) for name in unequal}, False


if __name__ == "__main__":
    outcomes = {"class": class_outcomes, "cobaya": cobaya_outcomes, "montepython": montepython_outcomes}
    report(outcomes[sys.argv[1]](*sys.argv[2:]))
