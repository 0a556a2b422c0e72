from eor_gp.adapters.montepython import Likelihood


class eor_act(Likelihood):
    pass
