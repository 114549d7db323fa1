# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Trained and tested on the European history (Figure S8)
seed: 1

simulation:
  window: 2200000
  chromosomes: 100
  centred: true
  demography: tennessen-european  # N = 512,000 today
  mutation_rate: {uniform: [1.2e-9, 1.2e-8]}  # θ from 5,407 to 54,067
  recombination_rate: {exponential: {mean: 5e-9, max: 1.5e-8}}  # ρ of mean 22,528
  selection_coefficient: {uniform: [0.004883, 0.4883]}  # α from 5,000 to 500,000
  fixation_time: {uniform: [0, 2048]}
  start_frequency: {uniform: [0.0001, 0.2]}

methods:
  - {name: shic, classifier: {name: shic, bootstrap: true, max_depth: 10}}  # the paper's grid search
  - tajimas-d
  - omega
  - clr
  - clr-omega
  - sfselect
  - evolboosting
  - garud
score: probability  # as the paper ranked S/HIC's calls

training_sets:
  european: {replicates: 1000}

test_sets:
  european: {replicates: 1000}
