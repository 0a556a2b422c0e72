"""The pipeline as classy, MontePython and Cobaya expect to see it."""
