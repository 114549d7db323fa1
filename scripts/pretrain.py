"""Remake the weights that the default method starts from: `make weights`.

Each of many invented populations has its own history, sample, rates and imperfections. Its
features are put on its own scale, as a scan's are, so one network learns what they share.
"""

import argparse
from pathlib import Path

import attrs
import joblib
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
from shic.training.method import MethodChoice, MethodFields
from shic.training.simulations import Simulations
from shic.training.training import feature_set
from shic_classifiers.default import posterior, pretrained
from shic_classifiers.default.layout import Layout
from shic_classifiers.default.learning import Design, Examples, train
from shic_classifiers.default.network import Network
from shic_classifiers.default.novelty import fit_whitening

WINDOW, SIZE, REPLICATES = 1_100_000, 10_000, 20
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


def default_method(registry):
    return MethodChoice(MethodFields(name="default")).resolve(registry)


def simulate_population(number, folder, has_references):
    """Its replicates as the network's inputs. They are kept, so a stopped run goes on."""
    path = folder / f"{number}.npz"
    if path.exists():
        return path
    rng, registry = shic.seeded_generator(0, "population", number), shic.Registry()
    priors, imperfections, has_map = invent_population(rng, has_references)
    method = default_method(registry).for_data(
        imperfections.phased,
        imperfections.polarised,
        registry,
        lambda note: None,
        has_map,
        len(priors.references),
    )
    simulator = registry.get(shic.Simulator, "builtin")
    simulations = Simulations(
        priors=priors, simulator=simulator, imperfections=imperfections, seed=number, purpose="ship"
    )
    features = feature_set(method, simulations, 0.25)
    picks = [(one, k) for one in method.classes for k in range(REPLICATES)]
    raw = np.array([features.of_window(simulations.genotypes(*pick)) for pick in picks])
    truths = [{} if one.is_neutral else simulations.scenario(one, k).truths() for one, k in picks]
    layout = Layout(features.columns, features.subwindows)
    tracks, observed = layout.inputs(raw, layout.fit_scale(raw))

    def column(name):
        return np.array([one.get(name, np.nan) for one in truths])

    np.savez(
        partial := path.with_suffix(".partial.npz"),
        channels=layout.names,
        tracks=tracks.astype(np.float16),
        observed=observed,
        labels=np.arange(len(picks)) // REPLICATES,
        places=np.nan_to_num(column("position") * layout.places // WINDOW, nan=-1).astype(int),
        bins=np.transpose([posterior.rank_bins(column(x), rng)[0] for x in posterior.PARAMETERS]),
        shared=np.nan_to_num(column("shared"), nan=-1).astype(int),
    )
    return partial.rename(path)


def gather(paths):
    """All examples, with 0 in the channels that a population lacks, and the channels' names."""
    parts = [dict(np.load(path)) for path in paths]
    names = sorted({name for part in parts for name in part["channels"].tolist()})
    rows, _, places = parts[0]["tracks"].shape
    tracks = np.zeros((len(parts), rows, len(names), places), np.float16)
    for wide, part in zip(tracks, parts, strict=True):
        wide[:, np.searchsorted(names, part["channels"])] = part.pop("tracks")
    others = ("observed", "labels", "places", "bins", "shared")
    joined = (np.concatenate([part[name] for part in parts]) for name in others)
    return Examples(tracks.reshape(-1, len(names), places), *joined), names


def train_member(number, examples, passes):
    classes, (_, channels, places) = default_method(shic.Registry()).classes, examples.tracks.shape
    offsets = np.arange(places) * 11 // places - 5
    priors = posterior.place_priors(classes, offsets, examples.labels, examples.places)
    sample = examples.take(np.arange(0, len(examples.labels), 23))
    design = Design(
        Network(
            channels + 1,
            places,
            posterior.output_count(classes, bool((examples.shared >= 0).any())),
        ),
        offsets,
        posterior.shared_outputs(classes, priors),
        priors,
        fit_whitening(sample.tracks.astype(np.float32), sample.observed),
    )
    rng = shic.seeded_generator(0, "network", number)
    rows = np.arange(len(examples.labels))
    return train(design, design.initial_weights(rng), examples, rows, passes, rng, 0.5, 64)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the simulations are kept.")
    parser.add_argument("--populations", type=int, default=640)
    parser.add_argument("--passes", type=int, default=8)
    parser.add_argument("--references", action="store_true", help="For scans with references.")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    tasks = (
        joblib.delayed(simulate_population)(k, given.folder, given.references)
        for k in range(given.populations)
    )
    examples, channels = gather(joblib.Parallel(given.jobs)(tasks))
    tasks = (joblib.delayed(train_member)(k, examples, given.passes) for k in range(2))
    classes = [one.name for one in default_method(shic.Registry()).classes]
    pretrained.save(joblib.Parallel(given.jobs)(tasks), channels, classes, given.references)


if __name__ == "__main__":
    main()
