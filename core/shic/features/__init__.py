"""Cutting windows, and turning their statistics into feature vectors."""
