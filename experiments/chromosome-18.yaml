# Schrider & Kern (2016), PLoS Genet 12:e1005928: the scan of chromosome 18 in CEU.
#
#   shic run chromosome-18 --vcf CEU.chr18.vcf.gz --set scan.mask=strict_mask.fasta.gz -o chr18
#
# The sample size and the mask come from your data. The paper also left out repeats (scan.exclude),
# and took ancestral alleles from chimpanzee and macaque (scan.outgroup).
description: The S/HIC paper's scan of a European sample, on your VCF (give --vcf)
seed: 1

simulation:
  window: 2200000
  centred: true
  demography: tennessen-european  # N = 512,000 today
  mutation_rate: {uniform: [1.2e-9, 1.2e-8]}  # θ from 5,407 to 54,067
  recombination_rate: {exponential: {mean: 5e-9, max: 1.5e-8}}  # ρ of mean 22,528
  selection_coefficient: {uniform: [0.004883, 0.4883]}  # α from 5,000 to 500,000
  fixation_time: {uniform: [0, 2048]}
  start_frequency: {uniform: [0.0001, 0.2]}

methods:
  - {name: shic, classifier: {name: shic, bootstrap: true, max_depth: 10}}  # the paper's grid search

training_sets:
  european: {replicates: 1000}

scan:
  min_accessible: 0.5
