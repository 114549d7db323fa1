"""VCF and BCF, through htslib."""
