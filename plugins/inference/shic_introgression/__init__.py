"""The timing of selection on introgressed alleles."""
