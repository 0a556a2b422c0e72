"""Each command of the command line, as a Python function."""
