"""The emulator of the simulation's 21 cm and matter spectra."""
