"""eor_qhii: the ionized fraction of the volume."""

from .likelihood import IonizedFraction

__all__ = ["IonizedFraction"]
