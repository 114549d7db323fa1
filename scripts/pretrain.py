"""Remake the weights that the default method starts from: `make weights`.

Each invented population's features are put on its own scale, as a scan's are, so one network
learns what they share.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
from invented import WINDOW, invent_population

import shic
from shic.training.method import MethodChoice, MethodFields
from shic.training.simulations import Simulations
from shic.training.training import feature_set
from shic_classifiers.default import posterior, pretrained
from shic_classifiers.default.layout import Layout
from shic_classifiers.default.learning import Design, Examples, train
from shic_classifiers.default.network import Network
from shic_classifiers.default.novelty import fit_whitening

REPLICATES = 20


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
