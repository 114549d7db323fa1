"""What a real data set is like, and the priors that fit it."""
