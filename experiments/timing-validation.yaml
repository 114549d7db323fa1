# Yair, Lee and Coop's validation (Tables S4 and S5), with both sets of formulas.
# `--set timing-validation.scale=1` runs all 12,100 of their replicates.
seed: 1
timing-validation:
  scale: 0.1
  replicates: 300
  formulas: [default, published]
