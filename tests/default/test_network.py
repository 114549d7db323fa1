"""The network's gradients, symmetries and posterior summaries."""

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from shic import RegionClass
from shic_classifiers.default import learning, posterior
from shic_classifiers.default.layout import Layout
from shic_classifiers.default.network import Network
from shic_classifiers.default.novelty import fit_whitening, with_novelty
from shic_classifiers.default.optimiser import orthogonalised

OFFSETS = np.repeat([-2, -1, 0, 1, 2], 2)


@pytest.fixture
def problem(registry):
    rng = np.random.default_rng(0)
    classes = [registry.get(RegionClass, name) for name in ("hard", "linkedHard", "neutral")]
    labels, places = np.array([0, 1, 2, 1]), np.array([5, 8, -1, -1])
    priors = posterior.place_priors(classes, OFFSETS, labels, places)
    network = Network(4, len(OFFSETS), 3 + 2 * posterior.DEGREE)
    outputs, whitening = posterior.shared_outputs(classes, priors), 4 * np.eye(4, 3, k=-1)
    design = learning.Design(network, OFFSETS, outputs, priors, whitening)
    shapes = network.shapes | {"side_bias": (3, 3)}
    weights = {name: 0.15 * rng.normal(size=shape) for name, shape in shapes.items()}
    observed = rng.random((4, len(OFFSETS))) * (OFFSETS > -2)
    bins = np.array([[3, 30], [-1, 7], [-1, -1], [-1, -1]])
    batch = learning.Examples(rng.normal(size=(4, 3, len(OFFSETS))), observed, labels, places, bins)
    return design, weights, batch


def plain_loss(design, weights, batch):
    outputs = design.forward(weights, batch.tracks, batch.observed).outputs
    joint = log_softmax(design.log_likelihoods(weights, outputs) + design.priors[:, None], (0, 2))
    loss = 0
    for row, (label, place) in enumerate(zip(batch.labels, batch.places, strict=True)):
        loss -= joint[label, row, place] if place >= 0 else logsumexp(joint[label, row])
        for coefficients, true in zip(
            outputs[3:, row, place].reshape(2, -1), batch.bins[row], strict=True
        ):
            if true >= 0:
                loss -= 0.3 * log_softmax(posterior.RANK_BASIS @ coefficients)[true]
    return loss / len(batch.labels)


def test_gradients_match_finite_differences(problem):
    design, weights, batch = problem
    gradients, rng = learning.loss_gradients(*problem), np.random.default_rng(1)
    assert gradients.keys() == weights.keys()
    for name, values in weights.items():
        step = 1e-7 * rng.normal(size=values.shape)
        up, down = (plain_loss(design, weights | {name: values + s}, batch) for s in (step, -step))
        assert (gradients[name] * step).sum() == pytest.approx((up - down) / 2, rel=1e-4), name


def test_a_mirrored_window_gives_mirrored_outputs(problem):
    design, weights, batch = problem
    ahead = design.forward(weights, batch.tracks, batch.observed)
    back = design.forward(weights, batch.tracks[..., ::-1], batch.observed[:, ::-1])
    assert back.outputs[..., ::-1] == pytest.approx(ahead.outputs)


def test_unobserved_places_do_not_count(problem):
    design, weights, batch = problem
    altered = np.where(batch.observed[:, None] > 0, batch.tracks, 99)
    one, other = (design.forward(weights, x, batch.observed) for x in (batch.tracks, altered))
    assert np.array_equal(one.outputs, other.outputs)


def test_linked_classes_share_an_output_and_split_the_window(problem):
    design = problem[0]
    assert design.class_outputs.tolist() == [0, 0, 2]
    possible = design.priors > posterior.IMPOSSIBLE
    assert np.array_equal(possible, [OFFSETS == 0, OFFSETS != 0, OFFSETS == OFFSETS])
    assert np.exp(design.priors).sum(axis=1) == pytest.approx([0.25, 0.5, 0.25])


@pytest.mark.parametrize("shape", [(20, 60), (60, 20)])
def test_orthogonalising_keeps_directions_and_evens_their_sizes(shape):
    matrix = np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 10, shape[1])
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalised(matrix) @ right.T / max(shape[0] / shape[1], 1) ** 0.5
    assert sizes == pytest.approx(np.eye(20), abs=0.35)


def test_intervals_are_percentiles():
    masses = np.array([[0.25, 0.25, 0.25, 0.25], [0, 1, 0, 0]])
    found = posterior.intervals(masses, np.array([0.0, 1, 2, 3, 7]))
    assert found == pytest.approx(np.array([[0.2, 2, 6.2], [1.05, 1.5, 1.95]]))


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(3000, 8))
    drawn = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert posterior.best_temperature(3 * logits, drawn) == pytest.approx(3, rel=0.08)
    assert posterior.best_temperature(logits[:0], drawn[:0]) == pytest.approx(1, abs=1e-3)


def test_columns_are_laid_along_the_window():
    fine = [f"pi_slice{part}of2_win{k}" for part in (1, 2) for k in range(3)]
    layout = Layout([*fine, "pi_win0", "pi_win1", "pi_win2", "whole"], 3)
    row = np.array([[1, 3, 5, 2, 4, 6, 7, 8, np.nan, 9]], np.float32)
    unchanged = np.broadcast_to(np.float32([1e4, 0, 1e3])[:, None, None], (3, 3, 1))
    tracks, observed = layout.inputs(row, unchanged)
    expected = [[1, 2, 3, 4, 5, 6], [7, 7, 8, 8, 0, 0], [9] * 6]
    assert 10 * tracks[0] == pytest.approx(np.array(expected), rel=1e-4)
    assert observed.all()
    row[0, [2, 5]] = np.nan
    assert layout.inputs(row, unchanged)[1].tolist() == [[1, 1, 1, 1, 0, 0]]


def test_refining_follows_a_parabola():
    steps = (np.arange(6 * posterior.STEPS) + 0.5) / posterior.STEPS
    found = posterior.refined(-((np.arange(6) + 0.5 - 2.2) ** 2))
    inner = slice(posterior.STEPS, -posterior.STEPS)
    assert found[inner] == pytest.approx(-((steps[inner] - 2.2) ** 2))


def test_only_windows_with_unfamiliar_levels_are_novel():
    rng = np.random.default_rng(0)
    tracks = rng.normal(size=(500, 1, 1)) + 0.5 * rng.normal(size=(500, 30, 20))
    observed = np.ones((500, 20))
    whitening = fit_whitening(tracks, observed)
    assert (with_novelty(tracks, observed, whitening)[:, -1] == 0).mean() > 0.95
    # Each channel stays within its usual range, but they no longer move together.
    mixed = rng.permuted(tracks.mean(axis=2, keepdims=True), axis=0).repeat(20, axis=2)
    assert (with_novelty(mixed, observed, whitening)[:, -1] == 3).all()
