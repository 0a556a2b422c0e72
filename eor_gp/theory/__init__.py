"""The pipeline from parameters to predictions, with CLASS where it is needed.

Start with `pipeline`, whose `Theory` takes a batch of points to the `Prediction` of `prediction`.

- Setting up: `choice` picks a run's model and other parts, `declarations` merges what they declare, and
  `names` turns a user's cosmological parameters into CLASS's.
- Solvers: `analytic` gives a background without CLASS, `exact` runs CLASS, and `surrogate` stands in for it.
- One run of CLASS: `request` says what is wanted, `class_run` runs it, and `records` and `class_history`
  read it. `spectra` and `power` hold the results.
- Observables, which `observable` defines: `cmb`, `luminosity`, `radiation`, `bubbles` and `power21`.
- The rest: `derived` parameters, the `volume` weighting of Q, and a survey's `reference` cosmology.
"""
