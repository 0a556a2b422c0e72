"""Data and a prediction in, ln L out."""
