"""Sums over each slice's SNPs, of two populations' frequencies."""

import numpy as np

from shic import kernel
from shic_stats.kernels import Counts, Floats

# The rows of the values, as named in `VALUES` and `DERIVED_VALUES`.
_PI, _SNPS, _DXY, _PRIVATE, _WIDEST, _FOCAL2, _FOCAL4, _REFERENCE2, _REFERENCE4 = range(9)
_DERIVED3, _WIDEST_DERIVED = 9, 10


@kernel
def slice_contrasts(
    counts: Counts,
    totals: Counts,
    reference_counts: Counts,
    reference_totals: Counts,
    first_snps: Counts,
    per_site: Floats,
) -> Floats:
    """A gap between two frequencies counts for the population that is nearer to fixation."""
    values = np.zeros((_WIDEST_DERIVED + 1, len(per_site)))
    for index in range(len(per_site)):
        own, weight = values[:, index], per_site[index]
        for snp in range(first_snps[index], first_snps[index + 1]):
            m, n = totals[snp], reference_totals[snp]
            if m == 0 or n == 0:
                continue
            p, q = counts[snp] / m, reference_counts[snp] / n
            gap = abs(p - q)
            excess = abs(2 * counts[snp] - m) * n - abs(2 * reference_counts[snp] - n) * m
            focal = 0.5 + 0.5 * np.sign(excess)
            own[_PI] += weight * 2 * q * (1 - q) * n / max(n - 1, 1)
            own[_SNPS] += weight * (0 < q < 1)
            own[_DXY] += weight * (p + q - 2 * p * q)
            own[_PRIVATE] += weight * (0 < p < 1 and not 0 < q < 1)
            own[_WIDEST] = max(own[_WIDEST], gap)
            own[_FOCAL2] += weight * focal * gap**2
            own[_FOCAL4] += weight * focal * gap**4
            own[_REFERENCE2] += weight * (1 - focal) * gap**2
            own[_REFERENCE4] += weight * (1 - focal) * gap**4
            own[_DERIVED3] += weight * max(p - q, 0) ** 3
            own[_WIDEST_DERIVED] = max(own[_WIDEST_DERIVED], p - q)
    return values
