"""The run that reconstructs a history from UV densities, ionized fractions and an optical depth."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError, suggest
from eor_gp.base.parts import Needs
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.prior import DeclaredPriors, Prior
from eor_gp.reionization.history import HISTORY_PARAMETERS
from eor_gp.reionization.models import MODELS, default_model
from eor_gp.theory.pipeline import Theory

from .fit import fit, statistics
from .posterior import Posterior
from .run import Parameter, Run


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Data sets are names or files. None, or "none", leaves one out."""

    uv: str | Path = "uv_modern"
    qhii: str | Path | None = "qhii_modern"
    tau: str | Path | None = None
    model: str = "evolving"
    clumping: float | None = None  # fixes C_HII
    m_trunc: float | None = None
    weighting: str | None = None  # "equal" or "simulated"; by default the model's


def model_run(
    model: str,
    likelihoods: Mapping[str, Mapping[str, Any]],
    fixed: Mapping[str, float],
    weighting: str | None = None,
) -> Run:
    """A run that varies a model's parameters, other than the `fixed` ones, over their default priors."""
    settings = {"reio_model": model, "reio_weighting": weighting or default_model(model).weighting}
    needs = Needs(history=True, volume="eor_qhii" in likelihoods)
    declared = Theory(settings, needs=needs).declared
    used = {name: each for name, each in declared.parameters.items() if name not in declared.idle}
    for name in fixed.keys() - used.keys():
        raise InputError(f"The {model} model has no parameter {name!r}.")

    parameters = {}
    for name, each in sorted(used.items(), key=lambda item: item[1].whitened):
        flat = Parameter(each.default, lower=each.lower, upper=each.upper, step=each.step)
        parameters[name] = Parameter(fixed[name]) if name in fixed else flat
    parameters |= {name: Parameter(role="derived") for name in HISTORY_PARAMETERS if name not in used}
    run = Run(parameters, settings, likelihoods)
    if DeclaredPriors.of(used, declared.joint_priors, run.varied).not_flat:
        run = run.with_options(Prior.name)
    return run.anchored(Path.cwd())


def uv_curve_run(options: Mapping[str, Any]) -> Run:
    """The GP's mean and kernel, to be sampled together on UV data alone. `options` are eor_uv's."""
    known = MODELS["gp"].parameters
    run = model_run(
        "gp", {"eor_uv": options}, {name: known[name].default for name in ("log10_fesc_xi", "C_HII")}
    )
    parameters = {name: each for name, each in run.parameters.items() if not each.is_derived}
    parameters["log10_rho_z1"] = Parameter(role="derived")
    return Run(parameters, run.settings, run.likelihoods)


def reconstruction_run(choices: Choices, seed: int = 0) -> Run:
    """For `nodes`, this first fits the GP to the UV data, and holds its mean and length at their medians."""
    if (name := choices.model.lower()) not in MODELS:
        raise InputError(f"Unknown model {choices.model!r}. {suggest(name, MODELS)}")
    model = MODELS[name]
    if not model.has_galaxies and (str(choices.uv).lower() not in (Choices.uv, "none") or choices.m_trunc):
        raise InputError(f"The {name} model has no galaxies, so it takes no UV data.")
    sets = {
        "eor_uv": choices.uv if model.has_galaxies else None,
        "eor_qhii": choices.qhii,
        "eor_tau": choices.tau,
    }
    likelihoods: dict[str, dict[str, Any]] = {
        key: {"dataset": str(value)} for key, value in sets.items() if str(value).lower() != "none"
    }
    if ("eor_uv" not in likelihoods) if model.has_galaxies else not likelihoods:
        raise InputError(
            f"The {name} model has no data to fit. It needs {'UV data' if name != 'tanh' else 'Q_HII or tau'}."
        )
    if choices.m_trunc is not None and "eor_uv" in likelihoods:
        likelihoods["eor_uv"]["m_trunc"] = choices.m_trunc
    fixed = {} if choices.clumping is None else {"C_HII": choices.clumping}
    if model.held:
        curve = fit(Posterior(uv_curve_run(likelihoods["eor_uv"])), Sampling(seed=seed))
        fixed |= {
            key: round(statistics(curve.samples[key], curve.weights)["median"], 3) for key in model.held
        }
    return model_run(name, likelihoods, fixed, choices.weighting)
