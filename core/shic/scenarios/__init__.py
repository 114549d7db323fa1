"""What to simulate: demography, selection, priors, and the imperfections of real data."""
