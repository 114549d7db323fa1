description: The size and power of the two timing tests, and the coverage of the intervals for t_b and s.
seed: 1
timing-validation:
  scale: 0
  replicates: 1000
  formulas: [default]
