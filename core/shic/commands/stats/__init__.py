"""Statistics of ms output or of a VCF, as a table."""
