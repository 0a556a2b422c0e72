"""From sources of photons to the ionization history and the 21 cm signal."""
