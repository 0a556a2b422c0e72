"""MontePython's folder for each likelihood, and the shipped runs."""
