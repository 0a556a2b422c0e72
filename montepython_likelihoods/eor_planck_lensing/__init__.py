from eor_gp.adapters.montepython import Likelihood


class eor_planck_lensing(Likelihood):
    pass
