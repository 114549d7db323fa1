"""Numba kernels. Importing one loads Numba, so the statistics do that on first use."""
