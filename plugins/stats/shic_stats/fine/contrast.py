"""How each slice differs between the focal population and its references."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shic_stats.calls import of_individuals
from shic_stats.fine.sharing import closest_pairs
from shic_stats.fine.slices import slices_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

VALUES = (
    *("referencePi", "referenceSNPs", "dxy", "privateSNPs", "widestGap"),
    *("focalGaps2", "focalGaps4", "referenceGaps2", "referenceGaps4"),
)
DERIVED_VALUES = "derivedGaps3", "widestDerivedGap"


def contrast(region: Region) -> NDArray[np.float64]:
    return region.shared(_contrasts)[: len(VALUES)]


def derived_contrast(region: Region) -> NDArray[np.float64]:
    return region.shared(_contrasts)[len(VALUES) :]


def reference_sharing(region: Region) -> NDArray[np.float64]:
    import numpy as np

    return np.min([closest_pairs(one, of_individuals) for one in region.references], axis=0)


def _contrasts(region: Region) -> NDArray[np.float64]:
    """The mean over references, but the least diversity, which shows a sweep in any of them."""
    import numpy as np

    from shic_stats.fine.contrast_kernel import slice_contrasts

    focal = region.focal
    slices, own = focal.shared(slices_of), (focal.derived_counts, focal.called_counts)
    each = [
        slice_contrasts(
            *own, one.derived_counts, one.called_counts, slices.first_snps, slices.per_site
        )
        for one in region.references
    ]
    if len(each) == 1:
        return each[0]
    found = np.mean(each, axis=0)
    found[0] = np.min(each, axis=0)[0]
    return found
