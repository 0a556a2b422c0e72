from eor_gp.adapters.montepython import Likelihood


class eor_uv(Likelihood):
    pass
