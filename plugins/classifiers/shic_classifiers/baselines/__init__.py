"""The methods that the S/HIC paper compares itself with, and scans that compare populations."""

from typing import Literal

import attrs

from shic import Classifier, option
from shic_classifiers.deferred import built_by
from shic_classifiers.paper import SHIC

_THREE_CLASSES = ("hard", "soft", "neutral")
_GARUD = "Garud et al. (2015) PLoS Genet 11:e1005004"
_NIELSEN = "Nielsen et al. (2005) Genome Res 15:1566"


@attrs.frozen
class ScoreOptions:
    subwindow: Literal["extreme", "central"] = option(
        "extreme", help="Score a window by its most sweep-like subwindow, or by its central one."
    )


@attrs.frozen
class SvmOptions:
    kernel: Literal["rbf", "linear"] = option("rbf", help="The kernel of the SVMs.")
    cost: float = option(1.0, help="The SVMs' C, the cost of a wrong example.", above=0)


@attrs.frozen
class BoostingOptions:
    step: float = option(0.1, help="The share of each round's fit kept.", above=0, at_most=1)
    rounds: int = option(
        2000, help="The most rounds. AIC chooses among them.", at_least=1, at_most=1_000_000
    )


@attrs.frozen
class AbcOptions:
    radius: float = option(0.1, help="The distance within which a simulation is accepted.", above=0)


def _rival(
    name: str,
    estimator: str,
    options: type,
    statistics: tuple[str, ...],
    description: str,
    citation: str,
    layout: Literal["window", "subwindow"] = "window",
    classes: tuple[str, ...] = _THREE_CLASSES,
) -> Classifier:
    return Classifier(
        name=name,
        description=description,
        citation=citation,
        options=options,
        statistics=statistics,
        classes=classes,
        normalised=False,
        layout=layout,
        **built_by(f"baselines.{estimator}"),
    )


def _highest(name: str, statistic: str, citation: str) -> Classifier:
    description = f"The highest {statistic}"
    return _rival(name, "scores:HighScore", ScoreOptions, (statistic,), description, citation)


CLASSIFIERS = (
    _rival(
        "tajimas-d",
        "scores:LowScore",
        ScoreOptions,
        ("tajD",),
        "The lowest Tajima's D",
        "Tajima (1989) Genetics 123:585",
    ),
    _rival(
        "omega",
        "scores:HighScore",
        ScoreOptions,
        ("Omega",),
        "The highest of Kim and Nielsen's ω",
        "Kim & Nielsen (2004) Genetics 167:1513",
    ),
    _rival(
        "clr",
        "scores:HighScore",
        ScoreOptions,
        ("CLR",),
        "The highest of SweepFinder's composite likelihood ratios",
        _NIELSEN,
    ),
    _rival(
        "clr-omega",
        "svm:StandardisedSvm",
        SvmOptions,
        ("CLR", "Omega"),
        "SVMs on the CLR and ω of one subwindow",
        SHIC.citation,
        layout="subwindow",
    ),
    _rival(
        "sfselect",
        "svm:SpectrumSvm",
        SvmOptions,
        ("SFS",),
        "SFselect+: SVMs on the weighted frequency spectrum of one subwindow",
        "Ronen et al. (2013) Genetics 195:181",
        layout="subwindow",
    ),
    _rival(
        "evolboosting",
        "boosting:StagedBoosting",
        BoostingOptions,
        ("thetaW", "pi", "thetaH", "tajD", "fayWuH", "iHH"),
        "evolBoosting+: componentwise boosting on raw statistics",
        "Lin et al. (2011) Genetics 187:229",
    ),
    _rival(
        "garud",
        "rejection:Rejection",
        AbcOptions,
        ("H12", "H2/H1"),
        "H12 and H2/H1, with approximate Bayesian computation",
        _GARUD,
        classes=SHIC.classes,
    ),
    _highest("h12", "H12", _GARUD),
    _highest("fst", "hudsonFst", "Akey et al. (2002) Genome Res 12:1805"),
    _highest("pbs", "PBS", "Yi et al. (2010) Science 329:75"),
    _highest("xp-ehh", "XP-EHH", "Sabeti et al. (2007) Nature 449:913"),
    _highest("xp-nsl", "XP-nSL", "Szpiech et al. (2021) Evol Lett 5:408"),
)
