"""Invented populations, each with its own history, sample, rates and imperfections."""

import attrs
import numpy as np

import shic
from shic.null_model.family import Family
from shic.null_model.gene_flow import POPULATION, demography_of, reference_demes
from shic.null_model.history import History
from shic.null_model.neighbours import Neighbour
from shic.null_model.rates import Rates
from shic.null_model.selection import (
    age_prior,
    strength_prior,
    with_ongoing_sweeps,
    with_sweeps_in_references,
)
from shic.scenarios.background_selection import deepest_valley
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.rate_profiles import CELLS, draw_profile
from shic.scenarios.templates import FULLY_ACCESSIBLE, Templates

WINDOW, SIZE = 1_100_000, 10_000
TEMPLATES, TILES = 30, 3 * CELLS


def log_uniform(rng, low, high):
    return shic.LogUniform(low, high).draw(rng)


def invent_history(rng):
    times = np.append(0, np.geomspace(0.01, 2.5, 13))
    logs = np.cumsum(rng.normal(0, 0.9, 14) * (rng.random(14) < 0.25))[::-1]
    logs[: rng.integers(1, 6)] += rng.uniform(0, 2.5) * (rng.random() < 0.5)
    if rng.random() < 0.4:
        first = rng.integers(0, 8)
        logs[first : first + rng.integers(1, 4)] -= rng.uniform(0.7, 3.2)
    scale = History(times, np.exp(logs)).pair_time
    return History(times / max(scale, 0.5), np.exp(logs) / max(scale, 0.5))


def invent_templates(rng, has_map):
    rates = accessible = None
    if has_map:
        broad = [draw_profile(rng, rng.uniform(0.2, 0.9), 0.4).repeat(3) for _ in range(TEMPLATES)]
        shape = log_uniform(rng, 0.2, 5)
        hot_spots = 0.1 + 0.9 * rng.gamma(shape, 1 / shape, (TEMPLATES, TILES))
        rates = broad * hot_spots * rng.lognormal(0, rng.uniform(0.2, 0.7), (TEMPLATES, 1))
        rates = np.clip(rates / rates.mean(), 1e-3, 100).astype(np.float16)
    if rng.random() < 0.4:
        shares = rng.beta(log_uniform(rng, 1, 20), 1, (TEMPLATES, TILES))
        for row in shares:
            for _ in range(rng.poisson(1.5)):
                first = rng.integers(TILES)
                row[first : first + int(log_uniform(rng, 2, 40))] = 0
        accessible = np.ceil(FULLY_ACCESSIBLE * shares).astype(np.uint8)
    return Templates(window=WINDOW, accessible=accessible, recombination=rates, map_rate=1e-8)


def invent_references(rng, imperfections):
    """From barely split to an F_ST of about a half."""
    neighbours, references = [], []
    for deme in reference_demes(1 + (rng.random() < 0.15)):
        size, individuals = np.exp(rng.normal(0, 0.7)), round(log_uniform(rng, 3, 60))
        neighbours.append(
            Neighbour(split=log_uniform(rng, 0.01, 1.2), early_size=size, late_size=size)
        )
        ploidy = imperfections.ploidies[0]
        references.append(
            shic.Reference(
                deme=deme,
                chromosomes=2 * individuals,
                ploidies=(ploidy,) * (2 * individuals // ploidy),
            )
        )
    return tuple(neighbours), tuple(references)


def invent_population(rng, has_references):
    individuals = round(log_uniform(rng, 8, 80))
    ploidy, has_map = (1 if rng.random() < 0.12 else 2), rng.random() < 0.5
    inbreeding = rng.uniform(0, 0.95) if ploidy == 2 and rng.random() < 0.15 else 0.0
    theta, rho = log_uniform(rng, 60, 2500), log_uniform(rng, 130, 1800)
    imperfections = Imperfections(
        ploidies=(ploidy,) * (2 * individuals // ploidy),
        phased=ploidy == 1 or rng.random() < 0.55,
        polarised=rng.random() < 0.55,
        mispolarised=log_uniform(rng, 0.001, 0.05),
        missing_rate=log_uniform(rng, 0.01, 0.25) * (rng.random() < 0.25),
        min_frequency=rng.uniform(0.01, 0.08) * (rng.random() < 0.12),
        inbreeding=inbreeding,
        background_selection=deepest_valley(theta, rho),
        templates=invent_templates(rng, has_map),
    )
    history, per_base = invent_history(rng), 1 / (4 * SIZE * WINDOW)
    neighbours, references = invent_references(rng, imperfections) if has_references else ((), ())
    closed = demography_of(history, None, SIZE, {}, neighbours)
    family = Family(
        neighbours=neighbours,
        priors=shic.Priors(
            window=WINDOW,
            chromosomes=2 * individuals,
            demography=(closed,),
            deme=POPULATION,
            references=references,
        ),
        imperfections=imperfections,
        rates=Rates(
            mutation=theta * per_base, recombination=rho * per_base / imperfections.outcrossing
        ),
        size=SIZE,
        histories=(history,),
        has_map=has_map,
    )
    vector = rng.standard_normal(len(family.parameters))
    vector[:2] = 0
    priors, imperfections = family.member(vector)
    fitted = History.of_deme(priors.demography[0], POPULATION)
    priors = attrs.evolve(
        priors,
        selection_coefficient=strength_prior(rho / 11, 0.1, SIZE, rng.random() < 0.2),
        fixation_time=age_prior(fitted),
    )
    return with_sweeps_in_references(with_ongoing_sweeps(priors), False), imperfections, has_map
