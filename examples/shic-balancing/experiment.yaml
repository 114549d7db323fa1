description: Old balancing selection against neutrality, at human rates
seed: 1

# Recombination confines the signal to a few kilobases, so the window is far shorter than a sweep's.
simulation:
  window: 55000
  chromosomes: 100
  demography: equilibrium
  mutation_rate: 1.2e-8
  recombination_rate: 1e-8

methods: [balancing-forest]

training_sets:
  old: {replicates: 1000}

test_sets:
  old: {replicates: 500}

tasks:
  - {name: balancing_vs_neutral, positive: [balancing], negative: [neutral]}
  - {name: balancing_vs_unselected, positive: [balancing], negative: [linkedBalancing, neutral]}
  - all_classes
