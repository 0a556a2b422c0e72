# The efficiency and clumping that ionized fractions and Planck's tau allow, for the default UV curve.
# Run it with: cobaya-run cobaya.yaml -o chains/example
theory:
  eor_gp.adapters.cobaya.eor_class:
    extra_args: {reio_model: gp}
likelihood:
  eor_gp.adapters.cobaya.eor_qhii: {dataset: qhii_paper}
  eor_gp.adapters.cobaya.eor_tau: {dataset: planck18}
params:
  log10_fesc_xi: {prior: {min: 23.5, max: 27.5}, ref: 25.1, proposal: 0.05}
  C_HII: {prior: {min: 1, max: 10}, ref: 5, proposal: 2}
  tau_reio:
  z_reio:
sampler:
  mcmc: {Rminus1_stop: 0.02}
