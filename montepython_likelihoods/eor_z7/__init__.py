from eor_gp.adapters.montepython import Likelihood


class eor_z7(Likelihood):
    pass
