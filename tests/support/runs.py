"""Changes to a run that several tests make."""


def starting_at(run, values):
    """The same run with new central values for those of `values` that it varies."""
    for name in values.keys() & run.varied.keys():
        run = run.with_parameter(name, default=values[name])
    return run
