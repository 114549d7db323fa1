"""When a stretch with no records is taken for missing data rather than for a sweep."""

import math

_MEAN_SPACINGS = 100


def longest_gap(has_mask: bool, window: int, snps_per_base: float) -> int:
    """The length at which a stretch without records becomes inaccessible."""
    half_window = max(window // 2, 1)
    if has_mask or snps_per_base <= 0:
        return half_window
    return min(math.ceil(_MEAN_SPACINGS / snps_per_base), half_window)
