"""What a referee asks of a finished fit."""
