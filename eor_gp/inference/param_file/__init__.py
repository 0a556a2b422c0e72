"""MontePython's .param format, read without running it.

`reader` makes a `Run` in three steps: `statements` parses the lines, `targets` checks what each one sets,
and `expressions` finds its value. `writer` goes the other way.
"""
