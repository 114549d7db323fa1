"""From genotypes, real or simulated, to filtered sites partitioned at each candidate."""
