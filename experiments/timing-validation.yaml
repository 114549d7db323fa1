description: The timing paper's validation (Tables S4 and S5), with both sets of formulas.
# `--set timing-validation.scale=1` runs all 12,100 of their replicates.
seed: 1
timing-validation:
  scale: 0.06
  replicates: 200
  formulas: [default, published]
