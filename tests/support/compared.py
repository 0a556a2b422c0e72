"""Made-up rows of a comparison."""

from eor_gp.checks.comparison import ComparedRun
from eor_gp.checks.evidence import Evidences
from eor_gp.checks.integration import Evidence
from eor_gp.checks.predictive import Goodness, Predictive


def around(median, error):
    return {"median": median, "lo68": median - error, "hi68": median + 2 * error}


def compared(variant, tau, p=0.5, ln_z=0.0):
    sets = {"eor_qhii": Goodness("rows", p, chi2_mean=10.0, points=10)}
    evidence = Evidence(ln_z, 0.02, ln_z, 0.02)
    predictive = Predictive(0.9, 10.0, 10, p > 0.05, sets, [], [], 0, 0)
    evidences = Evidences(evidence, evidence, consistent=True)
    return ComparedRun(variant, around(tau, 0.003), around(5.5, 0.1), {}, predictive, evidences)
