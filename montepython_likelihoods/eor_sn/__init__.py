from eor_gp.adapters.montepython import Likelihood


class eor_sn(Likelihood):
    pass
