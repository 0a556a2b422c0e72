from eor_gp.adapters.montepython import Likelihood


class eor_act_lensing(Likelihood):
    pass
