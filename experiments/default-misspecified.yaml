# The priors of Schrider & Kern (2016), Table S1, but sweeps fall anywhere in their subwindow.
description: The default method against the paper's, when the training simulations are wrong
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
  african:
    replicates: 400
    demography: tennessen-african
    mutation_rate: {uniform: [2.8302e-9, 8.4906e-9]}
    recombination_rate: 4.717e-9
    selection_coefficient: {one_of: [{uniform: [0.005896, 0.05896]}, {uniform: [0.05896, 0.5896]}]}
    fixation_time: {uniform: [0, 206.9]}
    start_frequency: {uniform: [0.0001, 0.2]}
  european:
    replicates: 400
    demography: tennessen-european
    mutation_rate: {uniform: [1.2e-9, 1.2e-8]}
    recombination_rate: {exponential: {mean: 5e-9, max: 1.5e-8}}
    selection_coefficient: {uniform: [0.004883, 0.4883]}
    fixation_time: {uniform: [0, 2048]}
    start_frequency: {uniform: [0.0001, 0.2]}
  bottleneck-mild:
    replicates: 400
    demography: bottleneck-mild
    mutation_rate: 1.25e-8
    recombination_rate: 1.25e-8
    selection_coefficient: {uniform: [0.005, 0.5]}
    fixation_time: {one_of: [0, 440, 880]}
    start_frequency: {uniform: [0.0001, 0.2]}
  bottleneck-severe:
    replicates: 800
    demography: bottleneck-severe
    mutation_rate: 1.25e-8
    recombination_rate: 1.25e-8
    selection_coefficient: {uniform: [0.005, 0.5]}
    fixation_time: {one_of: [0, 440, 880]}
    start_frequency: {uniform: [0.0001, 0.2]}
  uneven-mutation: {replicates: 200, imperfections: {mutation_variation: 0.4}}
  uneven-recombination: {replicates: 200, imperfections: {recombination_variation: 1}}
  mispolarised: {replicates: 200, imperfections: {mispolarised: 0.05}}
  missing-calls: {replicates: 200, imperfections: {missing_rate: 0.05}}
