"""From the options to a model, a grid and the regions to analyse."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import attrs
import numpy as np

from shic import Runtime, Sample, ShicError, parse_options, seeded_generator
from shic.files import PopulationFile, Span, has_reader
from shic_introgression.arrays import Floats
from shic_introgression.errors import Unusable
from shic_introgression.formulas import Formulas, named_formulas
from shic_introgression.model.grid import Grid
from shic_introgression.model.history import History, check_sample_ages, read_history
from shic_introgression.options import TimingOptions
from shic_introgression.reading.counts_folder import file_in, read_counts, read_population_ages
from shic_introgression.reading.locus import Locus, locus_of
from shic_introgression.reading.maps import Maps
from shic_introgression.reading.neutral_coancestry import estimate_coancestry, ready_coancestry
from shic_introgression.reading.population_tables import read_roles
from shic_introgression.reading.windows import parse_site, read_windows
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.search import Search

_MOST_CELLS = 100_000


@attrs.frozen(eq=False)
class OtherGraph:
    name: str
    history: History
    grid: Grid


@attrs.frozen(kw_only=True, eq=False)
class Inputs:
    history: History
    formulas: Formulas
    grid: Grid
    neutral: Floats | None
    """None if neither neutral regions nor a ready matrix were given."""
    regions: list[tuple[Span, Locus | Unusable]]
    other_graphs: list[OtherGraph]


def read_inputs(options: TimingOptions, runtime: Runtime) -> Inputs:
    for group in (
        ("site", "region", "regions"),
        ("map", "recombination_rate"),
        ("neutral_regions", "neutral_f"),
    ):
        if sum(getattr(options, key) is not None for key in group) > 1:
            flags = ", ".join(f"--{key.replace('_', '-')}" for key in group)
            raise ShicError(f"Give only one of these options: {flags}.")
    if options.neutral_input and not options.neutral_regions:
        raise ShicError("neutral_input needs neutral_regions, to say which of its sites to use.")
    path = options.input.path
    if path and path.is_dir() and not has_reader(path, runtime):
        return _read_counts_folder(path, options, runtime)
    return _read_genotypes(options, runtime)


def _grid_for(history: History, options: TimingOptions) -> Grid:
    grid = Grid.published() if options.formulas == "published" else Grid.derived(history)
    s = np.unique(parse_options(options.s_grid, tuple[float, ...]) or grid.s)
    given = parse_options(options.t_b_grid, tuple[float, ...])
    waits = np.unique([0.0, *(given or grid.waits[grid.waits < history.span])])
    if s[0] <= 0 or s[-1] > 1 or waits[0] < 0 or waits[-1] >= history.span or len(waits) < 2:
        raise ShicError(
            f"The grid needs values of s above 0 and up to 1, and of t_b above 0 and below "
            f"{history.span:g}, the generations since the pulse. Correct s_grid or t_b_grid."
        )
    if len(s) * len(waits) > _MOST_CELLS:
        raise ShicError(f"The grid has more than {_MOST_CELLS:,} cells. Give fewer values.")
    if options.bins or options.flank:
        flank = options.flank / 100 if options.flank else grid.flank
        grid = grid.with_bins(options.bins or len(grid.edges) - 1, flank)
    return attrs.evolve(grid, s=s, waits=waits)


def _other_graphs(history: History, grid: Grid, options: TimingOptions) -> list[OtherGraph]:
    """The same bins keep the same sites, so that the likelihoods can be compared."""
    others = []
    for one in options.compare:
        try:
            other = history.under(one.graph)
            own_grid = attrs.evolve(_grid_for(other, options), edges=grid.edges)
        except ShicError as error:
            raise ShicError(f"The graph {one.name} cannot be compared. {error}") from error
        others.append(OtherGraph(one.name, other, own_grid))
    return others


def _read_counts_folder(folder: Path, options: TimingOptions, runtime: Runtime) -> Inputs:
    if options.site is None or options.neutral_regions or options.transversions:
        raise ShicError(
            "A folder of counts is already filtered, and partitioned at one site. Give that site, "
            "and leave out regions, neutral_regions and transversions."
        )
    ages = read_population_ages(folder, options.samples)
    roles = {name: role for name, role in read_roles(options.samples).items() if name in ages}
    history = read_history(options.demography.graph, ages, roles)
    path = options.neutral_f or file_in(folder, "neutral_F.tsv")
    neutral, formulas = ready_coancestry(path, history, options, runtime)
    grid = _grid_for(history, options)
    chrom, position = parse_site(options.site)
    search = _search(Span(chrom, position, position + 1), options)
    genetic_map = Maps(options).on(chrom)
    locus = read_counts(folder, history, search, genetic_map, grid.flank)
    return Inputs(
        history=history,
        formulas=formulas,
        grid=grid,
        neutral=neutral,
        regions=[(locus.span, locus)],
        other_graphs=_other_graphs(history, grid, options),
    )


def _read_genotypes(options: TimingOptions, runtime: Runtime) -> Inputs:
    file = PopulationFile(options.input, options.samples, options.transversions, runtime)
    history = _history_of(file.individuals, options)
    grid = _grid_for(history, options)
    other_graphs = _other_graphs(history, grid, options)
    neutral, formulas = None, named_formulas(options.formulas, options.site_filter)
    if options.neutral_f:
        neutral, formulas = ready_coancestry(options.neutral_f, history, options, runtime)
    windows, neutral_windows = read_windows(options, file, grid.flank, runtime)
    if neutral_windows:
        neutral = estimate_coancestry(neutral_windows, history, formulas, runtime)

    regions: list[tuple[Span, Locus | Unusable]] = []
    for number, (span, window) in enumerate(windows):
        rng = seeded_generator(runtime.seed, "filter", number)
        try:
            if isinstance(window, Unusable):
                raise window
            cohort = Cohort(window.flanked, history)
            used = cohort.passing(formulas.site_filter, rng)
            locus = locus_of(
                span, cohort, used, window.searched, _search(span, options), grid.flank
            )
            regions.append((span, locus))
        except Unusable as problem:
            regions.append((span, problem))
    return Inputs(
        history=history,
        formulas=formulas,
        grid=grid,
        neutral=neutral,
        regions=regions,
        other_graphs=other_graphs,
    )


def _search(span: Span, options: TimingOptions) -> Search:
    return Search(
        start=span.start,
        end=span.end,
        most_candidates=options.candidates,
        min_frequency=options.min_frequency,
    )


def _history_of(individuals: tuple[Sample, ...], options: TimingOptions) -> History:
    graph, ages = options.demography.graph, defaultdict(list)
    check_sample_ages(graph, ((one.population, one.age) for one in individuals))
    for one in individuals:
        ages[one.population].append(one.age)
    roles = read_roles(options.samples)
    # The model takes the mean ages, but even the oldest individual must fit the graph.
    read_history(graph, {name: max(values) for name, values in ages.items()}, roles)
    return read_history(graph, {name: float(np.mean(ages[name])) for name in ages}, roles)
