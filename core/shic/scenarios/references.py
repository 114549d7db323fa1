"""Populations that are sampled beside the focal one."""

from __future__ import annotations

import attrs

from shic.utils import limits
from shic.utils.errors import ShicError
from shic.utils.options import option


@attrs.frozen(kw_only=True)
class Reference:
    """Whatever it does not state, it suffers as the focal sample does."""

    deme: str = option(help="The deme that it is sampled from.")
    chromosomes: int = option(
        help="Chromosomes sampled.", at_least=1, at_most=limits.MAX_CHROMOSOMES
    )
    ploidies: tuple[int, ...] = option((), help="Each individual's ploidy.")
    phased: bool | None = option(None, help="Whether its haplotypes are known.")
    missing_rate: float | None = option(
        None, help="The share of its calls that are missing.", at_least=0, at_most=0.99
    )
    inbreeding: float | None = option(None, help="Its F_IS.", at_least=0, at_most=0.999)

    def __attrs_post_init__(self) -> None:
        if self.ploidies and (min(self.ploidies) < 1 or sum(self.ploidies) != self.chromosomes):
            raise ShicError(
                f"The 'ploidies' of the reference {self.deme} must be 1 or more, and add up to its "
                f"{self.chromosomes} chromosomes."
            )
