"""Lists of samples, panels of populations, and tables of individuals."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile
from pathlib import Path

import attrs

from shic.data.genotypes import Sample
from shic.files.spans import some_of
from shic.files.tables.text_table import Column, TextTable, heading_key, read_table, spelling_key
from shic.utils.errors import ShicError, unknown_name
from shic.utils.runtime import Runtime

_NAME_HEADINGS = (
    *("individual", "sample id", "sample name", "individual id", "genetic id", "iid"),
    *("id", "ind", "indiv", "name", "samples", "individuals"),
)
_POPULATION_HEADINGS = ("pop", "population code", "population id", "group", "group id", "deme")
_PANEL = (
    Column("sample", aliases=_NAME_HEADINGS),
    Column("population", aliases=_POPULATION_HEADINGS, required=False),
)
_INDIVIDUALS = (
    Column("individual", aliases=("sample", *_NAME_HEADINGS)),
    Column("population", aliases=_POPULATION_HEADINGS),
    Column("age", float, ("age (generations)", "generations", "sample time", "time"), False, True),
    Column("ploidy", required=False),
    Column("phased", aliases=("phase",), required=False),
)
_SEXES = {"", "m", "f", "u", "male", "female", "unknown", "na"}
_NOT_AGES = ("sex", "gender", "latitude", "longitude", "coverage")
_UNSTATED = ("", "na", "auto")
_PLOIDIES = {"1": 1, "10": 1, "haploid": 1, "pseudohaploid": 1, "2": 2, "20": 2, "diploid": 2}
_PHASES = {
    **dict.fromkeys(("yes", "y", "true", "1", "phased"), True),
    **dict.fromkeys(("no", "n", "false", "0", "unphased"), False),
}


class _NumberedNames:
    def __contains__(self, name: object) -> bool:
        return re.fullmatch(r"#\d+", str(name)) is not None


def choose_samples(
    path: Path, population: str | None, present: Sequence[str], runtime: Runtime
) -> dict[str, str]:
    """The samples of `present`, in its order, that the list or panel asks for, and their labels."""
    known = set(present)
    table = read_table(path, _PANEL, known)
    spellings = {spelling_key(name): name for name in present}

    def spelt(place: int) -> list[str]:
        cells = table.cells(place)
        return [
            cell if cell in known else spellings.get(spelling_key(cell), cell) for cell in cells
        ]

    if len(table) == 1 and len(known.intersection(table.rows[0])) > 1:
        table = attrs.evolve(table, texts=table.texts.T, lines=table.lines.repeat(table.width))
    matches = [len(known.intersection(spelt(place))) for place in range(table.width)]
    if not any(matches):
        raise ShicError(
            f"None of the samples in {path} ({some_of(table.cells(0))}) is in the VCF, which "
            f"has {some_of(present)}. Spell them as the VCF does."
        )
    headed = _PANEL[0].places_in(table.header)
    name_place = max(range(table.width), key=lambda i: (i in headed and matches[i] > 0, matches[i]))
    names = spelt(name_place)
    if population is not None:
        rows = _labelled_in_panel(table, name_place, population, runtime)
    else:
        titles = list(takewhile(lambda name: name not in known and " " in name, names))
        if titles:
            runtime.tell(f"In {path.name}, '{titles[0]}' is taken as a title and not as a sample.")
        rows = dict.fromkeys(range(len(titles), len(names)), "")
        _require_one_population(table, name_place, [row for row in rows if names[row] in known])
    absent = [row for row in rows if names[row] not in known]
    if absent and table.width == 1:
        raise table.error(absent[0], str(unknown_name("sample", names[absent[0]], present)))
    if len(absent) == len(rows):
        raise ShicError(
            f"The VCF has none of the samples of '{population}' in {path}. Choose another."
        )
    if absent:
        runtime.warn(
            "samples_absent",
            f"The VCF lacks {len(absent):,} of the {len(rows):,} samples asked for in {path.name} "
            f"({some_of(names[row] for row in absent)}). The rest are used.",
        )
    chosen = {names[row]: label for row, label in rows.items()}
    return {name: chosen[name] for name in present if name in chosen}


def read_individuals(path: Path, names: Container[str] = ()) -> tuple[Sample, ...]:
    """Individuals with their populations and ages. Ploidy is 0 where the table does not say.

    `phased` is False only where the table forbids phase, or says pseudo-haploid. `names` are
    those of the genotypes, which tell a sample called #a from a row that is commented out.
    """
    table = read_table(path, _INDIVIDUALS, names or _NumberedNames())
    if "age" not in table:
        _refuse_ages_under_other_headings(table)
    ages, ploidies, phases = table.get("age", 0.0), table.get("ploidy", ""), table.get("phased", "")
    ancient = {group for group, age in zip(table["population"], ages, strict=True) if age > 0}
    individuals: dict[str, Sample] = {}
    for row, (name, group) in enumerate(zip(table["individual"], table["population"], strict=True)):
        ploidy, phase = heading_key(ploidies[row]), heading_key(phases[row])
        if ploidy not in (*_PLOIDIES, *_UNSTATED):
            raise table.error(
                row, f"unknown ploidy '{ploidies[row]}'. Write 1, 2 or pseudo-haploid."
            )
        if phase not in (*_PHASES, *_UNSTATED):
            raise table.error(row, f"unknown phase '{phases[row]}'. Write yes or no.")
        if ages[row] < 0 or (math.isnan(ages[row]) and group in ancient):
            raise table.error(
                row, "the age is unknown or negative. Give generations before the present."
            )
        phased = _PHASES.get(phase, True) and ploidy != "pseudohaploid"
        age = 0.0 if math.isnan(ages[row]) else float(ages[row])
        sample = Sample(name, _PLOIDIES.get(ploidy, 0), phased, group, age)
        if individuals.setdefault(name, sample) != sample:
            raise table.error(row, f"'{name}' is listed twice, differently. Keep one of the rows.")
    if not individuals:
        raise ShicError(f"{path} lists no individuals. Add a row for each.")
    return tuple(individuals.values())


def _refuse_ages_under_other_headings(table: TextTable) -> None:
    """Every ancient sample would be taken as living."""
    used = {place for _, place in table.places.values()}
    for place, heading in enumerate(table.header):
        key = heading_key(heading)
        if place in used or key.startswith(_NOT_AGES):
            continue
        has_numbers = any(re.match(r"\W*[0.,]*[1-9]", cell) for cell in table.cells(place))
        if has_numbers or key.startswith(("age", "date", "year")):
            raise ShicError(
                f"{table.path}: the column '{heading}' may hold ages, but its unit is not known to "
                "be generations. Give ages in generations, in a column named 'age', with 0 for "
                "present-day samples."
            )


def _label_places(table: TextTable, name_place: int) -> list[int]:
    """The columns that hold populations, by their headings or else by their look."""
    others = [place for place in range(table.width) if place != name_place]
    if table.header:
        headings = dict(enumerate(map(heading_key, table.header)))
        keys = set(map(heading_key, ("population", *_POPULATION_HEADINGS)))
        if headed := [place for place in others if headings.get(place) in keys]:
            return headed
        return [i for i in others if re.search("pop|group|cluster", headings.get(i, ""))]
    labels = {place: set(map(heading_key, table.cells(place))) for place in others}
    return [
        place
        for place in others
        if not labels[place] <= _SEXES
        and (place == others[0] or re.search("[a-z]", max(labels[place])))
    ]


def _labelled_in_panel(
    table: TextTable, name_place: int, populations: str, runtime: Runtime
) -> dict[int, str]:
    places = [place for place in range(table.width) if place != name_place]
    if not any(any(table.cells(place)) for place in places):
        raise ShicError(f"{table.path} names no populations. Add them as its second column.")
    columns = [
        (table.header[i] if i < len(table.header) else str(i + 1), table.cells(i)) for i in places
    ]
    shown = table.cells((_label_places(table, name_place) or places)[0])
    return labelled_rows(str(table.path), columns, populations, shown, runtime)


def labelled_rows(
    source: str,
    columns: Sequence[tuple[str, Sequence[str]]],
    populations: str,
    suggestions: Iterable[str],
    runtime: Runtime,
) -> dict[int, str]:
    """The rows of `populations`, which commas join, each with the label that chose it.

    Any of the headed columns may hold a label, such as that of the super-population.
    """
    labels = {cell for _, cells in columns for cell in cells} - {""}
    rows: dict[int, str] = {}
    asked = [populations] if populations in labels else list(map(str.strip, populations.split(",")))
    for wanted in asked:
        alike = sorted(label for label in labels if spelling_key(label) == spelling_key(wanted))
        if not alike:
            raise unknown_name("population", wanted, sorted(set(suggestions) - {""}))
        if wanted not in alike and len(alike) > 1:
            raise ShicError(f"{source} has {' and '.join(alike)}. Name one in its own case.")
        label = wanted if wanted in alike else alike[0]
        similar = {one for one in labels if heading_key(one) == heading_key(label)}
        if left_out := sorted(similar - {label, *asked}):
            runtime.warn(
                "similar_labels",
                f"{source} also has the label {some_of(left_out)}, whose samples are not used. "
                f"If that is {label} too, ask for {','.join([*asked, *left_out])}.",
            )
        rows = dict.fromkeys(_rows_labelled(source, columns, label), label) | rows
    return dict(sorted(rows.items()))


def _rows_labelled(
    source: str, columns: Sequence[tuple[str, Sequence[str]]], label: str
) -> list[int]:
    holding = [(heading, cells) for heading, cells in columns if label in cells]
    first, *others = ([i for i, cell in enumerate(cells) if cell == label] for _, cells in holding)
    if any(other != first for other in others):
        raise ShicError(
            f"In {source}, '{label}' labels different samples in the columns "
            f"{' and '.join(heading for heading, _ in holding)}. Remove the column that is not "
            "meant."
        )
    return first


def _require_one_population(table: TextTable, name_place: int, rows: list[int]) -> None:
    for cells in map(table.cells, _label_places(table, name_place)):
        populations = sorted({cells[row] for row in rows} - {""})
        if 1 < len(populations) < len(rows):
            raise ShicError(
                f"{table.path} puts the VCF's samples in {len(populations)} populations "
                f"({some_of(populations)}). Choose one with --population, or pool several by "
                "joining their names with commas."
            )
