"""Sums over the allele counts of SNPs."""

from shic import kernel
from shic_stats.kernels import Counts


@kernel(fastmath={"reassoc"})
def spectrum_sums(derived_counts: Counts, called_counts: Counts) -> tuple[float, float, int]:
    """Π, Θ_H, and the most chromosomes called at any SNP."""
    pi = theta_h = 0.0
    most_called = 0
    for snp in range(len(derived_counts)):
        derived, called = derived_counts[snp], called_counts[snp]
        per_pair = 2.0 / (called * (called - 1))
        pi += derived * (called - derived) * per_pair
        theta_h += derived * derived * per_pair
        most_called = called if called > most_called else most_called
    return pi, theta_h, most_called
