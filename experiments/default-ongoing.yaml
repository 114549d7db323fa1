description: What training on sweeps that are still under way gains, and costs, in a scan
seed: 1
simulation:
  chromosomes: 50
  demography: [equilibrium, tennessen-european]
  selection_coefficient: {log_uniform: [0.005, 0.1]}
  fixation_time: {uniform: [0, 1000]}
  final_frequency: {uniform: [0.5, 0.99]}
methods: [default]
training_sets:
  complete: {replicates: 400}
  third-ongoing: {replicates: 400, ongoing_share: 0.33}
test_sets:
  complete: {replicates: 300, classes: [hard, soft, neutral]}
  ongoing: {replicates: 300, classes: [hard, soft, neutral], ongoing_share: 1}
tasks: [sweep_vs_neutral]
models: []
