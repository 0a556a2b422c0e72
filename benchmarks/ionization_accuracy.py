"""The largest errors in Q(z) and tau against a tight solve_ivp solution, over draws from each model's prior."""

from support import plain_sinks, solver_accuracy

DRAWS = {"sinks": 600, "gp": 300, "nodes": 300, "evolving": 300}

if __name__ == "__main__":
    for model, count in DRAWS.items():
        reference = plain_sinks if model == "sinks" else solver_accuracy
        Q, tau = reference.errors(reference.from_prior(model, count, seed=0)).max(axis=0)
        print(f"{model:9} Q {Q:.1e}   tau {tau:.1e}")
