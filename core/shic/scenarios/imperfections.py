"""What real data suffer, as settings that can be applied to simulations."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from shic.scenarios.drawn_imperfections import DrawnImperfections
from shic.scenarios.references import Reference
from shic.scenarios.templates import Templates
from shic.utils.errors import ShicError
from shic.utils.options import option, plain_settings

_MOST_PLOIDY = 64
_LEAST_OUTCROSSING = 0.01


def _bounded(default: float, help: str, at_most: float = 1) -> Any:
    return option(default, help=help, at_least=0, at_most=at_most)


@attrs.frozen(kw_only=True)
class Imperfections:
    """The default changes nothing."""

    ploidies: tuple[int, ...] = option(
        (),
        help="Each individual's ploidy. If empty, chromosomes pair up as diploids when they are "
        "unphased or inbred, or have missing calls or switch errors.",
    )
    phased: bool = option(True, help="Whether it is known which chromosome carries an allele.")
    pseudo_haploid: bool = option(
        False, help="Whether each haploid is one allele drawn at each site from a diploid."
    )
    polarised: bool = option(True, help="Whether the ancestral allele is known.")
    missing_rate: float = _bounded(0.0, "The share of individuals' calls that are missing.", 0.99)
    mispolarised: float = _bounded(0.0, "The share of SNPs with the wrong ancestral allele.", 0.5)
    allele_errors: float = _bounded(0.0, "The share of alleles at SNPs that are miscalled.", 0.2)
    switch_errors: float = _bounded(
        0.0, "The chance, at each SNP, that a diploid's two chromosomes change places.", 0.5
    )
    inbreeding: float = _bounded(
        0.0, "F_IS. It makes individuals homozygous, and scales recombination by 1 - F_IS.", 0.999
    )
    min_frequency: float = _bounded(0.0, "SNPs with a rarer minor allele are dropped.", 0.5)
    rare_kept: tuple[float, ...] = option(
        (), help="The share kept of SNPs with 1, 2, ... copies of the minor allele."
    )
    mutation_variation: float = _bounded(
        0.0, "The standard deviation of the log mutation rate along a window.", 2
    )
    mutation_smoothness: float = _bounded(
        0.5, "The share of that variance on the scale of the window, not of a subwindow."
    )
    patchiness: float = _bounded(
        0.0, "The standard deviation of the log share that was read, of each 88th of a window.", 2
    )
    recombination_variation: float = _bounded(
        0.0, "The standard deviation of the log recombination rate along a window.", 3
    )
    hot_spots: float = _bounded(
        0.0, "The standard deviation of its log in each 264th of a window, beyond that.", 2
    )
    background_selection: float = _bounded(
        0.0, "The greatest depth, as -ln B, of random valleys of diversity in a window.", 3
    )
    longest_gap: int | None = option(
        None, help="A stretch this long without a SNP becomes inaccessible.", at_least=1
    )
    shortest_hole: int | None = option(
        None, help="So does one this long, if it is 15 times the gaps on both sides.", at_least=1
    )
    templates: Templates | None = attrs.field(default=None, repr=False)
    """Pieces of a real genome. Their missing calls replace `missing_rate`."""

    def __attrs_post_init__(self) -> None:
        if not all(1 <= ploidy <= _MOST_PLOIDY for ploidy in self.ploidies):
            raise ShicError(f"Each of 'ploidies' must be from 1 to {_MOST_PLOIDY}.")
        if not all(0 <= share <= 1 for share in self.rare_kept):
            raise ShicError("Each of 'rare_kept' is a share. Give numbers from 0 to 1.")

    def as_setting(self) -> dict[str, Any]:
        """The fields that YAML can set."""
        names = [field.name for field in attrs.fields(Imperfections) if field.name != "templates"]
        return {name: plain_settings(getattr(self, name)) for name in names}

    @property
    def change_nothing(self) -> bool:
        return self == _NONE

    @property
    def outcrossing(self) -> float:
        """The share of crossovers that fall between different haplotypes."""
        return max(1 - self.inbreeding, _LEAST_OUTCROSSING)

    def ploidies_of(self, chromosomes: int) -> tuple[int, ...]:
        """How a sample of this many chromosomes is shared among individuals."""
        if self.ploidies:
            if sum(self.ploidies) != chromosomes:
                raise ShicError(
                    f"'ploidies' add up to {sum(self.ploidies)}, but {chromosomes} chromosomes "
                    "are simulated. Make them agree, or remove 'ploidies'."
                )
            return self.ploidies
        paired = not self.phased or self.inbreeding or self.missing_rate or self.switch_errors
        if self.pseudo_haploid or not paired:
            return (1,) * chromosomes
        return (2,) * (chromosomes // 2) + (1,) * (chromosomes % 2)

    def of_reference(self, reference: Reference) -> Imperfections:
        """Without the templates of the focal individuals."""
        stated = {
            name: getattr(reference, name) for name in ("phased", "missing_rate", "inbreeding")
        }
        return attrs.evolve(
            self,
            ploidies=reference.ploidies,
            pseudo_haploid=False,
            templates=None,
            **{name: value for name, value in stated.items() if value is not None},
        )

    def draw(
        self, rng: np.random.Generator, references: tuple[Reference, ...] = ()
    ) -> DrawnImperfections:
        """What one replicate suffers. It always takes one number from `rng`."""
        return DrawnImperfections(self, int(rng.integers(2**63)), references)


_NONE = Imperfections()
