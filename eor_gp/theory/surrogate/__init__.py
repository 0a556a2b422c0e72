"""The stand-in for CLASS that makes runs with a varied cosmology fast.

`surrogate` answers queries, `training` makes and extends surrogates, and `storage` keeps them in files.
`learning` is the one solver that trains as it is queried. They rest on `runs` (what CLASS is asked),
`coordinates` (where a run lies) and `interpolation` (what lies between runs).
"""
