"""Run descriptions, sampling, convergence, chains and summaries.

The main line is `run` (a description), `posterior` (its ln posterior) and `fit` (its weighted samples).

- Making a run: `param_file` reads and writes one, and `reconstruction` builds one from a few choices.
- Making a posterior: `validation` refuses a wrong set-up, and `mocks` makes mock data.
- Sampling it: `sampling` is the sampler, and `surrogate` trains and checks the stand-in for CLASS.
- After a fit: `folder` stores it, `labels` names its parameters, `resampling` adds draws, and `evidence`
  gives ln Z with the normalised prior of `priors`.
- Without sampling: `fisher`.
"""
