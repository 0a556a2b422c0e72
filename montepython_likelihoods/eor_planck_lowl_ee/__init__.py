from eor_gp.adapters.montepython import Likelihood


class eor_planck_lowl_ee(Likelihood):
    pass
