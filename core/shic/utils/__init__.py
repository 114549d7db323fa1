"""Plumbing with no genetics in it: errors, options, output files and parallel work."""
