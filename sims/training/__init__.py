"""The campaign of simulations, and the emulator that is trained on it."""
