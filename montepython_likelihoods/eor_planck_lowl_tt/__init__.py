from eor_gp.adapters.montepython import Likelihood


class eor_planck_lowl_tt(Likelihood):
    pass
