"""The pipeline from parameters to predictions, with CLASS where it is needed."""
