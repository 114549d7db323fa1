"""The rankers of a sweep's variants."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shic import Ranker

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from shic import Locus


def _network(locus: Locus) -> ArrayLike:
    from shic_classifiers.rankers.network import log_odds

    return log_odds(locus)


def _frequency_difference(locus: Locus) -> ArrayLike:
    return locus.frequency_excess * (locus.polarity >= 0)


RANKERS = (
    Ranker(
        name="default",
        description="A network on the haplotypes of each allele's carriers and of the others",
        score=_network,
        gives_log_odds=True,
    ),
    Ranker(
        name="frequency-difference",
        description="The derived allele's frequency, less its mean in the references",
        score=_frequency_difference,
        references=1,
    ),
)
