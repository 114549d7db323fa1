description: Scans that compare populations, on sweeps in one population of three
seed: 1

simulation:
  window: 1100000
  demography:
    time_units: generations
    demes:
      - {name: ancestor, epochs: [{start_size: 10000, end_time: 3000}]}
      - {name: A, ancestors: [ancestor], epochs: [{start_size: 10000}]}
      - {name: B, ancestors: [ancestor], epochs: [{start_size: 10000}]}
      - {name: C, ancestors: [ancestor], epochs: [{start_size: 10000}]}
  deme: A
  chromosomes: 60
  references: [{deme: B, chromosomes: 40}, {deme: C, chromosomes: 40}]
  selected_demes: [A]
  selection_coefficient: {log_uniform: [0.01, 0.1]}
  fixation_time: {uniform: [0, 1000]}
  replicates: 200

methods: [fst, pbs, xp-ehh, xp-nsl, h12]
models: []
tasks: [hard_vs_neutral, sweep_vs_neutral]

test_sets:
  local: {}
  shared: {shared_share: 1}  # Each sweep is in a reference too.
  decoys: {reference_sweep_share: 1}  # Each neutral window has a sweep in a reference.
  in-reference: {selected_demes: [B]}  # A scan of A should not find these.
