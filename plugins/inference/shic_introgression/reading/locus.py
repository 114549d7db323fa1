"""One region of the user's data, ready to fit and to imitate in simulations."""

from __future__ import annotations

from collections.abc import Callable

import attrs
import numpy as np

from shic import GeneticMap, Genotypes, Samples
from shic.files import Span
from shic_introgression.arrays import Flags
from shic_introgression.errors import Unusable
from shic_introgression.model.history import OUTGROUP, SOURCE
from shic_introgression.model.partitions import CARRIER_FREQUENCY, PartitionedSites
from shic_introgression.simulation.panel import Panel, spectrum_of
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.search import MOST_IN_OUTGROUP, Search, looks_introgressed

_FEWEST_SITES = 50
_SHORTEST_REACH = 0.2
"""As a share of the flank. Nearer than this, an early sweep looks like a late one."""

Redraw = Callable[[PartitionedSites, np.random.Generator], PartitionedSites | None]


@attrs.frozen(kw_only=True, eq=False)
class Locus:
    span: Span
    """Where the partition site is sought."""
    candidates: list[PartitionedSites]
    first_position: int = 1
    """What the input calls position 0."""
    diagnostics: tuple[tuple[str, str], ...] = ()
    """Codes and messages to warn with."""
    redraw: Redraw | None = None
    """Partitions a candidate again from genotype probabilities."""
    samples: Samples
    genetic_map: GeneticMap
    """This, `panel` and `search` count positions from the start of the stretch to simulate."""
    panel: Panel
    search: Search


def checked_locus(
    span: Span,
    candidates: list[PartitionedSites],
    search: Search,
    panel: Panel,
    genetic_map: GeneticMap,
    samples: Samples,
    flank: float,
) -> Locus:
    """Checks that the sites can support an estimate, and moves their origin for simulation."""
    reach = max(float(data.distances.max(initial=0)) for data in candidates)
    if reach < _SHORTEST_REACH * flank:
        raise Unusable(
            f"The region is too short: usable sites reach {100 * reach:.2g} cM from the selected "
            f"site. Give data for {100 * flank:.2g} cM on each side, or check the map."
        )
    sites = max(np.count_nonzero(data.distances <= flank) for data in candidates)
    if sites < _FEWEST_SITES:
        raise Unusable(
            f"Only {sites} sites within {100 * flank:.2g} cM pass the filter and have calls in the "
            f"source and the outgroup. At least {_FEWEST_SITES} are needed: give denser data."
        )
    diagnostics = []
    if reach < flank / 2:
        message = (
            f"Sites reach only {100 * reach:.2g} cM from the selected site, of the "
            f"{100 * flank:.2g} cM wanted. Late selection will be timed less well."
        )
        diagnostics.append(("short_flanks", message))
    places = [*panel.positions[[0, -1]], *(data.position for data in candidates)]
    start, end = int(min(places)), int(max(places)) + 1
    return Locus(
        span=span,
        candidates=candidates,
        diagnostics=tuple(diagnostics),
        samples=samples,
        genetic_map=genetic_map.piece(start, end),
        panel=attrs.evolve(panel, positions=panel.positions - start),
        search=attrs.evolve(
            search, start=max(search.start, start) - start, end=min(search.end, end) - start
        ),
    )


def locus_of(
    span: Span, cohort: Cohort, used: Flags, searched: Genotypes, search: Search, flank: float
) -> Locus:
    """`searched` holds the span's own sites again, with any genotype probabilities."""
    genotypes = cohort.genotypes
    diagnostics = _check_given_site(cohort, search) if search.is_one_site else ()
    candidates = search.partitioned(cohort, used)
    if not candidates:
        raise Unusable(_why_no_candidates(cohort, search))
    if not looks_introgressed(candidates[0], cohort.history):
        message = (
            "Carriers share little with the source around the site. The allele may be older than "
            "the pulse, and then the test can mistake it for a selected one."
        )
        diagnostics += (("site_not_introgressed", message),)
    assert genotypes.genetic_map is not None
    sites = cohort.take(used)
    spectrum = spectrum_of(sites.minor_frequencies)
    panel = Panel(
        spectrum=spectrum, positions=sites.genotypes.positions, called=sites.genotypes.called
    )
    locus = checked_locus(
        span, candidates, search, panel, genotypes.genetic_map, genotypes.samples, flank
    )
    redraw = _redrawing(Cohort(searched, cohort.history), search, sites)
    return attrs.evolve(locus, diagnostics=locus.diagnostics + diagnostics, redraw=redraw)


def _redrawing(searched: Cohort, search: Search, sites: Cohort) -> Redraw | None:
    """Partitions `sites` again by the genotype probabilities in `searched`, if it has any."""
    if searched.genotypes.probabilities is None:
        return None
    candidates = searched.take(search.eligible(searched)[0])

    def redraw(data: PartitionedSites, rng: np.random.Generator) -> PartitionedSites | None:
        site = int(np.searchsorted(candidates.genotypes.positions, data.position))
        states = candidates.redrawn_states(site, rng)
        return None if states is None else sites.partitioned(int(data.position), states)

    return redraw


def _check_given_site(cohort: Cohort, search: Search) -> tuple[tuple[str, str], ...]:
    history, positions = cohort.history, cohort.genotypes.positions
    site = cohort.take(positions == search.start)
    if not len(site.genotypes):
        nearest = positions[np.abs(positions - search.start).argmin()] + 1
        raise Unusable(
            f"No two-allele SNP that is in use lies at position {search.start + 1:,}; the nearest "
            f"is at {nearest:,}. Name a SNP, or give a region to search."
        )
    source, outgroup = site.source_allele_frequencies()[0, [SOURCE, OUTGROUP]]
    if np.isnan(source):
        raise Unusable(
            f"The source, {history.source}, has no call at the site, so its allele is unknown. "
            "Choose another site, or give a region to search."
        )
    if outgroup >= 0.5:
        raise Unusable(
            f"The allele of {history.source} at the site has frequency {outgroup:.2f} in "
            f"{history.outgroup}, so it does not mark introgression. Choose another site."
        )
    if source == 1 and not outgroup > MOST_IN_OUTGROUP:
        return ()
    message = (
        f"The site's allele has frequency {source:.2f} in {history.source} and {outgroup:.2f} in "
        f"{history.outgroup}. The model assumes 1 and 0, so some carriers may be misassigned."
    )
    return (("site_not_diagnostic", message),)


def _why_no_candidates(cohort: Cohort, search: Search) -> str:
    history, threshold = cohort.history, max(search.min_frequency, CARRIER_FREQUENCY)
    if search.is_one_site:
        return (
            f"There are no carriers: the allele of {history.source} at the site is below a "
            f"frequency of {threshold:g} in every admixed population. Choose another site."
        )
    inside = slice(*np.searchsorted(cohort.genotypes.positions, (search.start, search.end)))
    if not cohort.tallies.sizes[inside, SOURCE].any():
        return f"The source, {history.source}, has no calls in the region. Choose another region."
    return (
        f"There are no carriers: no haplotype in the region is shared with {history.source}, "
        f"absent from {history.outgroup} and at a frequency of {threshold:g} or more in an admixed "
        "population. Check the coordinates and the samples' populations."
    )
