"""Genomes from msprime and SLiM, under histories that a scan's null model does not contain.

Nothing here imports `shic`.
"""
