"""Which of the published formulas are corrected. docs/timing.md gives each one's reason."""

from typing import Literal

import attrs

SiteFilter = Literal["published", "minor-allele", "common"]


@attrs.frozen(kw_only=True)
class Formulas:
    """With every switch off, these are the formulas of the authors' program."""

    shared_wait_only: bool = False
    """A lineage left alone on B need only stay for the part of the wait that the pair shared."""
    any_crossover_leaves_donor: bool = False
    """Any crossover since a later pulse, not only one onto b, unties a lineage from its donor."""
    rescaled_donor_shares: bool = False
    """B in an admixed population comes from those of its donors that carry B."""
    oriented_pairs: bool = False
    """(B, b) and (b, B) are kept apart."""
    null_race_while_together: bool = False
    """Under the null, two lineages on B can coalesce only before their populations split."""
    null_sample_ages: bool = False
    """Under the null, an ancient lineage has had less time to recombine."""
    plain_unswept_pairs: bool = False
    """An unswept (b, B) pair follows the ancestry kernel."""
    reverted_leave_at_split: bool = False
    """A population that lost B left the sweep when it branched off."""
    exact_race: bool = False
    """The exact outcome of the race between coalescence and recombination."""
    exact_escape: bool = False
    """The chance of staying on a background, integrated along the logistic curve."""
    unswept_race: bool = False
    """Unswept lineages on B coalesce as they do under the null."""
    distinct_sampling: bool = False
    """Sampling variance is (1 − F)/n, where the authors have 1/n."""
    sweep_coalescence: bool = False
    """Lineages on B can coalesce during the sweep, while B is still rare."""
    corrected_estimates: bool = False
    """The best fit is corrected with the simulations and B's frequency in dated samples."""
    site_filter: SiteFilter = "published"


def named_formulas(name: str, site_filter: SiteFilter | None = None) -> Formulas:
    """'published' or 'default', for sites that pass `site_filter` or else the set's own filter."""
    if name == "published":
        return Formulas(site_filter=site_filter or "published")
    site_filter = site_filter or "common"
    return Formulas(
        shared_wait_only=True,
        rescaled_donor_shares=True,
        oriented_pairs=True,
        null_race_while_together=True,
        null_sample_ages=True,
        plain_unswept_pairs=True,
        reverted_leave_at_split=True,
        exact_race=True,
        exact_escape=True,
        unswept_race=True,
        # In simulations this lowers the error where rare alleles are kept, and raises it elsewhere.
        distinct_sampling=site_filter != "common",
        sweep_coalescence=True,
        corrected_estimates=True,
        site_filter=site_filter,
    )
