"""Simulated regions, and the p-values and intervals that they calibrate."""
