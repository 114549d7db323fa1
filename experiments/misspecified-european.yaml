# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Trained at a constant size, tested on the European history (Figures 6 and 7)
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
  - shic
  - tajimas-d
  - omega
  - clr
  - clr-omega
  - sfselect
  - evolboosting
  - garud
score: probability  # as the paper ranked S/HIC's calls

training_sets:
  equilibrium:
    demography: equilibrium  # N = 10,000
    mutation_rate: {uniform: [0.6e-8, 1.8e-8]}  # θ from 528 to 1,584
    recombination_rate: 1e-8  # ρ = 880
    fixation_time: {uniform: [0, 2000]}
    replicates: 3000  # 1,000 for each range of α
    selection_coefficient:
      one_of: [{uniform: [0.00125, 0.0125]}, {uniform: [0.0125, 0.125]}, {uniform: [0.125, 1.25]}]

test_sets:
  european: {replicates: 1000}
