"""Genotypes, samples, intervals and maps."""
