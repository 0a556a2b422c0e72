from eor_gp.adapters.montepython import Likelihood


class eor_emissivity(Likelihood):
    pass
