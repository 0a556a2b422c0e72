"""MontePython's .param format, read without running it."""
