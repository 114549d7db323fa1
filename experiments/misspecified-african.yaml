# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Trained at a constant size, tested on African growth (Figures S9 and S10)
seed: 1

simulation:
  window: 2200000
  chromosomes: 100
  centred: true
  demography: tennessen-african  # N = 424,000 today
  mutation_rate: {uniform: [2.8302e-9, 8.4906e-9]}  # θ from 10,560 to 31,680
  recombination_rate: 4.717e-9  # ρ = 17,600
  fixation_time: {uniform: [0, 206.9]}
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
  moderate: {selection_coefficient: {uniform: [0.005896, 0.05896]}}  # α from 5,000 to 50,000
  strong: {selection_coefficient: {uniform: [0.05896, 0.5896]}}
