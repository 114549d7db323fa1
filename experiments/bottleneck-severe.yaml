# Schrider & Kern (2016), PLoS Genet 12:e1005928, Table S1, in natural units.
description: Trained and tested on the severe bottleneck (Figure S12, A to C)
seed: 1

simulation:
  window: 2200000
  chromosomes: 100
  centred: true
  demography: bottleneck-severe  # N = 10,000, but for the time from 168 to 880 generations ago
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
  bottleneck:
    replicates: 3000  # 1,000 for each time
    fixation_time: {one_of: [0, 440, 880]}

test_sets:
  newest: {fixation_time: 0}
  middle: {fixation_time: 440}
  oldest: {fixation_time: 880}
