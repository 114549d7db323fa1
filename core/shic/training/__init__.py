"""Simulating, fitting, and model files."""
