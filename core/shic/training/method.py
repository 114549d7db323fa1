"""A method: statistics, classes and a classifier."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from shic.plugins.choice import Choice
from shic.plugins.kinds import Classifier, Component, RegionClass, Statistic
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError
from shic.utils.options import option, parse_options, plain_settings

if TYPE_CHECKING:
    from shic.data.region import Region


@attrs.frozen(kw_only=True, eq=False)
class MethodFields:
    name: str = option(help="The method's name in the results.")
    classifier: Choice | None = option(None, help="By default, the one of the method's name.")
    statistics: tuple[Choice, ...] = option((), help="By default, the classifier's own.")
    add: tuple[Choice, ...] = option((), help="Statistics to use as well.")
    without: tuple[str, ...] = option((), help="Statistics to leave out.")
    classes: tuple[Choice, ...] = option((), help="By default, the classifier's own.")
    replicates: int | None = option(None, help="Training replicates for each class.", at_least=2)


@attrs.frozen(eq=False)
class MethodChoice:
    """A method as users write it: a classifier's name, or the keys of `MethodFields`."""

    fields: MethodFields

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> MethodChoice:
        given = value if isinstance(value, Mapping) else {"name": value}
        return cls(parse_options(given, MethodFields, folder))

    def as_setting(self) -> Any:
        return {key: value for key, value in plain_settings(self.fields).items() if value}

    def resolve(self, registry: Registry) -> Method:
        given = self.fields
        classifier = registry.get(Classifier, given.classifier or given.name)
        chosen: list[Choice | str] = [*(given.statistics or classifier.statistics), *given.add]
        statistics = [registry.get(Statistic, choice) for choice in chosen]
        for name in given.without:
            if name not in (one.name for one in statistics):
                raise ShicError(
                    f"The method '{given.name}' has no statistic '{name}' to leave out."
                )
        classes = [registry.get(RegionClass, one) for one in given.classes or classifier.classes]
        return Method(
            name=given.name,
            classifier=classifier,
            statistics=tuple(one for one in statistics if one.name not in given.without),
            classes=tuple(classes),
            replicates=given.replicates,
        )


@attrs.frozen(kw_only=True, eq=False)
class Method:
    name: str
    classifier: Classifier
    statistics: tuple[Statistic, ...]
    classes: tuple[RegionClass, ...]
    replicates: int | None = None
    """Training replicates for each class, if the user set them for this method."""

    def __attrs_post_init__(self) -> None:
        if len(self.classes) < 2 or not (self.statistics or self.classifier.encode):
            raise ShicError(
                f"The method '{self.name}' needs at least two classes, and one statistic that "
                "suits the data. List more."
            )
        _require_distinct(self.classes)
        _require_distinct(self.statistics)

    def as_setting(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "classifier": Choice.of(self.classifier).as_setting(),
            "statistics": [Choice.of(one).as_setting() for one in self.statistics],
            "classes": [Choice.of(one).as_setting() for one in self.classes],
            "replicates": self.replicates,
        }

    def replicates_given(self, replicates: int | None) -> int:
        """For each class: the method's own number, or else a set's, or else the classifier's."""
        return self.replicates or replicates or self.classifier.replicates

    @property
    def measured(self) -> tuple[Statistic, ...]:
        """The statistics, and last any encoding of genotypes, which is computed and kept alike."""
        classifier = self.classifier
        if classifier.encode is None:
            return self.statistics
        encoding = Statistic(
            name=f"{classifier.name}_genotypes",
            compute=partial(_encoded, classifier.encode),
            values=tuple(f"genotypes{k}" for k in range(math.prod(classifier.encoded_shape))),
            scope="window",
            options=classifier.options,
            settings=classifier.settings,
            provider=classifier.provider,
        )
        return (*self.statistics, encoding)

    @property
    def reads_references(self) -> bool:
        return any(one.references for one in self.statistics)

    @property
    def needs_background(self) -> bool:
        return any(one.fit_background for one in self.statistics)

    def neutral_class(self) -> RegionClass:
        for region_class in self.classes:
            if region_class.is_neutral:
                return region_class
        raise ShicError(f"The method '{self.name}' needs a class of the neutral group. Add one.")

    def typical_label(self) -> int:
        """That of the neutral class, or else the first."""
        return max(range(len(self.classes)), key=lambda label: self.classes[label].is_neutral)

    def for_data(
        self,
        phased: bool,
        polarised: bool,
        registry: Registry,
        tell: Callable[[str], None],
        has_map: bool = False,
        references: int = 0,
        drops_added: bool = False,
    ) -> Method:
        """With too few references, the classifier's own statistics are left out in silence.

        Any other is an error or, if `drops_added`, is left out with a note.
        """
        lacking = [one for one in self.statistics if one.references > references]
        added = [one for one in lacking if one.name not in self.classifier.statistics]
        if len(lacking) == len(self.statistics):
            require_references(lacking, references)
        elif not drops_added:
            require_references(added, references)
        elif added:
            tell(f"There are too few references: dropping {', '.join(one.name for one in added)}.")
        possible = (
            one for one in self.statistics if (has_map or not one.needs_map) and one not in lacking
        )
        statistics = statistics_for_data(possible, phased, polarised, registry, tell)
        return attrs.evolve(self, statistics=statistics)


def require_references(statistics: Iterable[Statistic], references: int) -> None:
    for one in statistics:
        if one.references > references:
            raise ShicError(
                f"The statistic '{one.name}' needs {one.references} reference population"
                f"{'s' * (one.references > 1)}, and has {references or 'none'}. Name each with "
                "--reference, or under 'references' in an experiment's simulation."
            )


def statistics_for_data(
    statistics: Iterable[Statistic],
    phased: bool,
    polarised: bool,
    registry: Registry,
    tell: Callable[[str], None],
) -> tuple[Statistic, ...]:
    """Swap in the unphased stand-ins, and drop what the data cannot support, saying so."""
    kept: dict[str, Statistic] = {}
    swapped, lack_phase, lack_ancestral = [], [], []
    for statistic in statistics:
        if statistic.needs_phase and not phased:
            if statistic.unphased is None:
                lack_phase.append(statistic.name)
                continue
            swapped.append(f"{statistic.unphased} for {statistic.name}")
            statistic = registry.get(Statistic, statistic.unphased)
        if statistic.needs_ancestral and not polarised:
            lack_ancestral.append(statistic.name)
        else:
            kept.setdefault(statistic.name, statistic)
    for names, message in (
        (swapped, "The data are unphased: using"),
        (lack_phase, "The data are unphased: dropping"),
        (lack_ancestral, "Ancestral alleles are unknown: dropping"),
    ):
        if names:
            tell(f"{message} {', '.join(names)}.")
    return tuple(kept.values())


def _encoded(encode: Callable[..., Any], region: Region, **options: Any) -> Any:
    return encode(region.genotypes, **options)


def _require_distinct(components: Iterable[Component]) -> None:
    for (kind, name), count in Counter((one.kind, one.name) for one in components).items():
        if count > 1:
            raise ShicError(f"The {kind} '{name}' is listed {count} times. List it once.")
