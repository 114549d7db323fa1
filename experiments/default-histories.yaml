# The priors of Schrider & Kern (2016), Table S1, but sweeps fall anywhere in their subwindow.
description: The default method against the paper's, trained on each of three histories and tested on all
seed: 7

simulation:
  window: 2200000
  chromosomes: 100
  replicates: 1000
  mutation_rate: 1.25e-8  # θ = 1,100 in the bottlenecks
  recombination_rate: 1.25e-8
  selection_coefficient: {uniform: [0.005, 0.5]}
  fixation_time: {one_of: [0, 440, 880]}
  start_frequency: {uniform: [0.0001, 0.2]}

methods: [shic, default]
models: []

training_sets:
  european:
    demography: tennessen-european
    mutation_rate: {uniform: [1.2e-9, 1.2e-8]}
    recombination_rate: {exponential: {mean: 5e-9, max: 1.5e-8}}
    selection_coefficient: {uniform: [0.004883, 0.4883]}
    fixation_time: {uniform: [0, 2048]}
  bottleneck-mild: {demography: bottleneck-mild}
  bottleneck-severe: {demography: bottleneck-severe}
