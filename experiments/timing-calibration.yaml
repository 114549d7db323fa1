description: The size and power of the two timing tests, and the coverage of the interval for t_b.
seed: 1
timing-validation:
  scale: 0
  replicates: 1000
  formulas: [default]
