"""Files in, typed data out, and the catalogue of shipped data sets."""
