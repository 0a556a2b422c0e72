"""What a referee asks of a finished fit. `registry` lists the checks, and `verdict` is what every fit gets."""
