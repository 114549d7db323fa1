"""Findings as estimates, tables and sections of the report."""
