"""The largest errors in Q(z) and tau against a tight solve_ivp solution, over draws from each model's prior."""

from support.solver_accuracy import errors, from_prior

if __name__ == "__main__":
    for model in ("gp", "nodes", "evolving"):
        Q, tau = errors(from_prior(model, 300, seed=0)).max(axis=0)
        print(f"{model:9} Q {Q:.1e}   tau {tau:.1e}")
