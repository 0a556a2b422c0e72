"""The folder that holds a fit: writing it, and reading it back.

`writing` and `reading` are the two ways in. `fitted_data` keeps a copy of the data, `history_table` writes
history.csv, `montepython_inputs` prepares a run for MontePython, and `marks` flags an unconverged fit.
"""
