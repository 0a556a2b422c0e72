"""The stand-in for CLASS that makes runs with a varied cosmology fast."""
