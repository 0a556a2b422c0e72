from eor_gp.adapters.montepython import Likelihood


class eor_uvlf(Likelihood):
    pass
