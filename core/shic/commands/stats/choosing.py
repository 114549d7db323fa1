"""The statistics that the table has: their options, and a column for each reference."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import attrs

from shic.commands.scan_options import StatsOptions
from shic.data.region import Region
from shic.experiments.overrides import Override
from shic.plugins.choice import Choice
from shic.plugins.defaults import CONTRAST_STATISTICS, DEFAULTS, PER_SNP_STATISTICS
from shic.plugins.kinds import Classifier, Statistic
from shic.plugins.registry import Registry
from shic.training.method import require_references, statistics_for_data
from shic.utils.errors import ShicError, unknown_name
from shic.utils.options import option_fields, standard_key


def asked_statistics(options: StatsOptions, registry: Registry) -> list[Statistic]:
    """With their options. It needs no data, so mistakes show before a long file is read."""
    references = len(options.reading.reference)
    choices = options.statistics or [Choice(name) for name in _usual_names(options, registry)]
    found = [registry.find(Statistic, choice.name) for choice in choices]
    if options.statistics:
        require_references(found, references)
    if options.per_snp:
        found = [_for_snps(one, registry) for one in found]
    settings = _settings(options.set, found)
    return [
        one.configured({**{k: v for k, v in settings.items() if k in _keys(one)}, **choice.options})
        for one, choice in zip(found, choices, strict=True)
        if one.references <= references
    ]


def suited_statistics(
    asked: Sequence[Statistic],
    phases: Sequence[bool],
    polarised: bool,
    references: Sequence[str],
    registry: Registry,
    tell: Callable[[str], None],
) -> tuple[Statistic, ...]:
    """`phases` are the focal sample's and then each reference's. Comparisons come last."""
    own = [one for one in asked if not one.references]
    suited = [*statistics_for_data(own, phases[0], polarised, registry, tell)]
    comparing = [one for one in asked if one.references]
    for one in statistics_for_data(comparing, all(phases), polarised, registry, tell):
        suited += _for_each(one, references) if one.is_pairwise and references[1:] else [one]
    if not suited:
        raise ShicError("None of these statistics suits the data. `shic plugins` lists others.")
    return tuple(suited)


def _usual_names(options: StatsOptions, registry: Registry) -> tuple[str, ...]:
    if options.per_snp:
        return PER_SNP_STATISTICS
    return *registry.find(Classifier, DEFAULTS["statistics_from"]).statistics, *CONTRAST_STATISTICS


def _for_snps(statistic: Statistic, registry: Registry) -> Statistic:
    """With the options and the needs of its per-SNP form."""
    if (form := statistic.per_snp) is None:
        able = ", ".join(one.name for one in registry.all(Statistic) if one.per_snp)
        raise ShicError(
            f"The statistic '{statistic.name}' has no score for each SNP. Leave out --per-snp, or "
            f"choose among {able}."
        )
    return statistic.for_snps(form)


def _keys(statistic: Statistic) -> list[str]:
    return list(option_fields(statistic.options)) if statistic.options else []


def _settings(given: Sequence[str], statistics: Sequence[Statistic]) -> dict[str, Any]:
    known = dict.fromkeys(key for one in statistics for key in _keys(one))
    if given and not known:
        raise ShicError("None of these statistics has options. Leave out --set.")
    settings = {}
    for text in given:
        if "=" not in text:
            raise ShicError(f"{text!r} is not KEY=VALUE. The keys are {', '.join(known)}.")
        override = Override.from_setting(text)
        key = standard_key(".".join(override.keys))
        if key not in known:
            raise unknown_name("option", key, known)
        settings[key] = override.value
    return settings


def _for_each(statistic: Statistic, references: Sequence[str]) -> Iterator[Statistic]:
    for number, name in enumerate(references):
        form, fit = statistic.per_snp, statistic.fit_background
        if form:
            enough = form.is_enough_flank and partial(_against, form.is_enough_flank, number)
            compute = partial(_against, form.compute, number)
            form = attrs.evolve(form, compute=compute, is_enough_flank=enough)
        yield attrs.evolve(
            statistic,
            name=f"{statistic.name}_{name}",
            values=tuple(f"{value}_{name}" for value in statistic.values),
            compute=partial(_against, statistic.compute, number),
            fit_background=fit and partial(_all_against, fit, number),
            per_snp=form,
        )


def _against(function: Callable[..., Any], reference: int, region: Region, **given: Any) -> Any:
    return function(region.against(reference), **given)


def _all_against(
    function: Callable[..., Any], reference: int, regions: Sequence[Region], **given: Any
) -> Any:
    return function([one.against(reference) for one in regions], **given)
