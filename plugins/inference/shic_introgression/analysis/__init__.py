"""From the regions that were read to findings: fits, tests, intervals and diagnostics."""
