from eor_gp.adapters.montepython import Likelihood


class eor_ska(Likelihood):
    pass
