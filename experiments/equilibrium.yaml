# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Eight methods at a constant size (the S/HIC paper's Figures 2 to 5)
seed: 1

simulation:
  window: 2200000
  chromosomes: 100
  centred: true
  demography: equilibrium  # N = 10,000
  mutation_rate: {uniform: [0.6e-8, 1.8e-8]}  # θ from 528 to 1,584
  recombination_rate: 1e-8  # ρ = 880
  fixation_time: {uniform: [0, 2000]}
  start_frequency: {uniform: [0.05, 0.2]}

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
  pooled:
    replicates: 3000  # 1,000 for each range of α
    selection_coefficient:
      one_of: [{uniform: [0.00125, 0.0125]}, {uniform: [0.0125, 0.125]}, {uniform: [0.125, 1.25]}]

test_sets:
  weak: {selection_coefficient: {uniform: [0.00125, 0.0125]}}  # α from 25 to 250
  moderate: {selection_coefficient: {uniform: [0.0125, 0.125]}}
  strong: {selection_coefficient: {uniform: [0.125, 1.25]}}
