# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Trained at a constant size, tested on the mild bottleneck (Figure S11, D to F)
seed: 1

simulation:
  window: 2200000
  chromosomes: 100
  centred: true
  demography: bottleneck-mild  # N = 10,000, but for the time from 168 to 880 generations ago
  mutation_rate: 1.25e-8  # θ = 1,100
  recombination_rate: 1.25e-8  # ρ = 1,100
  selection_coefficient: {uniform: [0.005, 0.5]}  # α from 100 to 10,000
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
  newest: {fixation_time: 0}
  middle: {fixation_time: 440}
  oldest: {fixation_time: 880}
