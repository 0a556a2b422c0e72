"""Run descriptions, sampling, convergence, chains and summaries."""
