"""UV luminosity densities, given as such or integrated from luminosity functions."""
