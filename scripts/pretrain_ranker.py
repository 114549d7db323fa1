"""Remake the weights of the default ranker of variants: `make weights`.

One network serves with references, phase and ancestral alleles and without, so each simulated
sweep is shown to it in several of these ways.
"""

import argparse
import math
from functools import partial
from pathlib import Path

import attrs
import joblib
import numpy as np
from invented import WINDOW, invent_population, log_uniform
from scipy.special import expit, logit

import shic
from shic.training.known_sweeps import anywhere, known_sweep
from shic.training.simulations import Simulations
from shic.training.variant_model import log_shares
from shic_classifiers.default.optimiser import Optimiser
from shic_classifiers.rankers import network
from shic_classifiers.rankers.inputs import inputs_of

SEEN, FRESH, PASSES, LAST_PACE = 900, 500, 4, 0.5
SWEEPS, WIDTHS, SWEEPS_AT_ONCE = 12, (160, 80, 48), 48


def sweep_classes(registry):
    """Half are hard. The others are soft, from standing variation or from several origins."""
    hard, soft = (registry.get(shic.RegionClass, name) for name in ("hard", "soft"))
    several = attrs.evolve(hard, draw=partial(draw_several_origins, hard.draw))
    return [anywhere(one) for one in (hard, soft, hard, several)]


def draw_several_origins(draw_hard, rng, priors):
    """Copies on unrelated haplotypes rise together, which is quicker than recurrent mutation."""
    scenario = draw_hard(rng, priors)
    sweep, deme = scenario.selection, scenario.demography[scenario.samples[0].deme]
    copies = 2 * deme.size_at(sweep.end_time + 5 / sweep.s)
    first = min(log_uniform(rng, 0.7, 5) / (2 * copies * sweep.s), 0.1)
    logits = np.linspace(logit(min(sweep.final_frequency, 0.999)), logit(first), 100)
    ages = np.append(0, sweep.end_time + (logits[0] - logits[1:]) / sweep.s)
    path = shic.Trajectory(
        ages=ages, frequencies={deme.name: expit(logits[:-1])}, single_origin=False
    )
    selection = shic.TrajectorySelection(position=sweep.position, sampler=lambda *_: path)
    return scenario.with_selection(selection)


def views(simulations, region_class, number, simulated, position, rng):
    """The replicate as its population is seen, and again with other phase and polarity."""
    drawn = simulations.drawn_imperfections(region_class, number)
    given = drawn.imperfections
    changed = attrs.evolve(
        given, phased=given.ploidies[0] == 1 or rng.random() < 0.7, polarised=rng.random() < 0.7
    )
    seen = drawn.genotypes(simulated, selected_site=position)
    other = attrs.evolve(drawn, imperfections=changed).genotypes(simulated, selected_site=position)
    return seen, attrs.evolve(other, populations=())


def simulate_population(number, folder):
    """Its sweeps as the network's inputs. They are kept, so a stopped run goes on."""
    path = folder / f"{number}.npz"
    if path.exists():
        return path
    rng, registry = shic.seeded_generator(0, "ranker", number), shic.Registry()
    priors, imperfections, _ = invent_population(rng, rng.random() < 0.8)
    priors = attrs.evolve(
        priors, ongoing_share=0.45, start_frequency=shic.LogUniform(0.003, 0.15), shared_share=0.15
    )
    simulations = Simulations(
        priors=priors,
        simulator=registry.get(shic.Simulator, "builtin"),
        imperfections=imperfections,
        seed=number,
        purpose="ship",
    )
    neutral = simulations.genotypes(registry.get(shic.RegionClass, "neutral"), 0)
    density = (len(neutral) + 1) / (neutral.accessible_counts((0, WINDOW)).item() + 1)
    classes, sweeps = sweep_classes(registry), []
    for k in range(SWEEPS):
        region_class = classes[k % len(classes)]
        simulated, truths = simulations.simulate(region_class, k)
        position = math.floor(truths["position"])
        for seen in views(simulations, region_class, k, simulated, position, rng):
            usual = density * log_uniform(rng, 0.8, 1.25)
            sweeps.append(known_sweep(simulated, seen, position, WINDOW // 11, usual, rng))
    sweeps = [one for one in sweeps if one]
    np.savez(
        unfinished := path.with_suffix(".partial.npz"),
        inputs=np.vstack([inputs_of(one.locus) for one in sweeps]).astype(np.float16),
        offsets=np.concatenate([one.offsets for one in sweeps]).astype(np.float32),
        sizes=[len(one.offsets) for one in sweeps],
    )
    return unfinished.rename(path)


def scale_of(paths):
    sample = np.vstack([np.load(path)["inputs"][::20] for path in paths]).astype(np.float64)
    return as_shipped({"mean": sample.mean(axis=0), "spread": sample.std(axis=0) + 0.02})


def as_shipped(arrays):
    return {name: one.astype(np.float16).astype(np.float32) for name, one in arrays.items()}


def gather(paths, scale):
    """Each sweep's scaled inputs and offsets."""
    sweeps = []
    for part in map(np.load, paths):
        scaled = ((part["inputs"] - scale["mean"]) / scale["spread"]).astype(np.float16)
        cuts = np.cumsum(part["sizes"])[:-1]
        sweeps += zip(np.split(scaled, cuts), np.split(part["offsets"], cuts), strict=True)
    return sweeps


def initial_weights(inputs, rng):
    weights = {"out": np.zeros((1, WIDTHS[-1]))}
    for name, rows, columns in zip(network.HIDDEN, WIDTHS, (inputs, *WIDTHS), strict=False):
        weights[name] = rng.normal(0, columns**-0.5, (rows, columns))
        weights[f"{name}_bias"] = np.zeros(rows)
    return {name: one.astype(np.float32) for name, one in weights.items()}


def loss_and_gradients(weights, sweeps):
    """The loss is minus the mean log probability of the truth, each sweep's first row."""
    inputs, offsets = zip(*sweeps, strict=True)
    firsts = np.cumsum([0, *map(len, offsets[:-1])])
    found = network.layers(weights, np.vstack(inputs, dtype=np.float32))
    logs = log_shares(found[-1][:, 0] + np.concatenate(offsets), firsts)
    slopes = np.exp(np.maximum(logs, -40))
    slopes[firsts] -= 1
    return -logs[firsts].mean(), network.gradients(weights, found, slopes / len(sweeps))


def train(weights, sweeps, passes, pace, rng):
    batches = len(sweeps) // SWEEPS_AT_ONCE
    optimiser = Optimiser(weights, passes * batches, pace)
    for number in range(passes):
        losses = []
        for rows in np.array_split(rng.permutation(len(sweeps)), batches):
            loss, slopes = loss_and_gradients(weights, [sweeps[row] for row in rows])
            optimiser.step(slopes)
            losses.append(loss)
        print(f"Pass {number + 1}: loss {np.mean(losses):.3f}", flush=True)
    return as_shipped(weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the simulations are kept.")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    tasks = (joblib.delayed(simulate_population)(k, given.folder) for k in range(SEEN + FRESH))
    paths = joblib.Parallel(given.jobs)(tasks)
    scale, rng = scale_of(paths[:SEEN]), shic.seeded_generator(0, "ranker")
    weights = initial_weights(len(scale["mean"]), rng)
    weights = train(weights, gather(paths[:SEEN], scale), PASSES, 1.0, rng)
    # Sweeps that are seen again and again leave it too sure. It sees these once.
    rng = shic.seeded_generator(0, "fresh")
    arrays = train(weights, gather(paths[SEEN:], scale), 1, LAST_PACE, rng) | scale
    np.savez_compressed(
        network.FILE, **{name: one.astype(np.float16) for name, one in arrays.items()}
    )


if __name__ == "__main__":
    main()
