"""The steps of one simulated box, from particles to spectra."""
