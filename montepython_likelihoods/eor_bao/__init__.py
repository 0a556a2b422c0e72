from eor_gp.adapters.montepython import Likelihood


class eor_bao(Likelihood):
    pass
