"""Sampling on the surrogate for CLASS.

`training` finds where a posterior lies and trains there. `region` says where a posterior's surrogate holds,
and extends it. `fitting` samples on it, and `accuracy` and `exact_values` hold the result to exact CLASS.
`stored` keeps the surrogate in the run's folder.
"""
