description: The timing tests and interval on sparse, pseudo-haploid ancient DNA.
seed: 1
timing-validation:
  scale: 0
  replicates: 500
  formulas: [default]
  ancient: pseudo-haploid
