"""Galaxies in dark-matter haloes: from the linear field's `variance`, by the `mass_function`, to their light."""
