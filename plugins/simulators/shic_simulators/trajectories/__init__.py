"""Frequency trajectories of the selected allele."""
