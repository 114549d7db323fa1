# The priors of Schrider & Kern (2016), Table S1, but sweeps fall anywhere in their subwindow.
description: The default method against the paper's, on test data from discoal (which must be on the PATH)
seed: 7

simulation:
  window: 2200000
  chromosomes: 100
  demography: equilibrium  # N = 10,000
  mutation_rate: {uniform: [0.6e-8, 1.8e-8]}  # θ from 528 to 1,584
  recombination_rate: 1e-8  # ρ = 880
  fixation_time: {uniform: [0, 2000]}
  start_frequency: {uniform: [0.05, 0.2]}
  selection_coefficient:  # α from 25 to 250, to 2,500, and to 25,000
    one_of: [{uniform: [0.00125, 0.0125]}, {uniform: [0.0125, 0.125]}, {uniform: [0.125, 1.25]}]

methods: [shic, default]
models: []

training_sets:
  pooled: {replicates: 3000}

test_sets:
  discoal: {replicates: 200, simulator: discoal}
