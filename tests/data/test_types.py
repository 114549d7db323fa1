import numpy as np
import pytest

from shic import GeneticMap, Genotypes, Intervals, Samples, ShicError

SEEDS = range(20)


def random_intervals(rng):
    starts = rng.integers(0, 100, rng.integers(0, 8))
    ends = starts + rng.integers(0, 25, len(starts))
    bases = {base for start, end in zip(starts, ends, strict=True) for base in range(start, end)}
    return Intervals.of(starts, ends), bases


def bases_of(intervals):
    return set(np.flatnonzero(intervals.contains(np.arange(200))).tolist())


@pytest.mark.parametrize("seed", SEEDS)
def test_intervals_behave_like_sets_of_bases(seed):
    rng = np.random.default_rng(seed)
    (first, a), (second, b) = random_intervals(rng), random_intervals(rng)
    assert bases_of(first) == a
    assert first.total == len(a)
    assert bases_of(first.union(second)) == a | b
    assert bases_of(first.intersect(second)) == a & b
    assert bases_of(first.without(second)) == a - b
    assert bases_of(first.clip(30, 70)) == a & set(range(30, 70))
    edges = np.arange(-10, 141, 15)
    assert first.counts(edges).tolist() == [len(a & set(range(e, e + 15))) for e in edges[:-1]]


@pytest.mark.parametrize("chromosomes", [2, 63, 64, 65, 200])
def test_packed_genotypes_keep_every_call(chromosomes):
    matrix = np.random.default_rng(chromosomes).integers(-1, 2, (30, chromosomes))
    genotypes = Genotypes.from_matrix(np.arange(30), matrix, 30)
    assert (genotypes.matrix() == matrix).all()
    assert (genotypes.allele_counts() == (matrix == 1).sum(axis=1)).all()
    assert (genotypes.called_counts() == (matrix >= 0).sum(axis=1)).all()


def test_choosing_individuals_of_mixed_ploidy():
    matrix = np.random.default_rng(0).integers(-1, 2, (10, 5))
    genotypes = Genotypes.from_matrix(np.arange(10), matrix, 10, Samples.numbered((2, 1, 2)))
    assert (genotypes.of_individuals([2, 1]).matrix() == matrix[:, [3, 4, 2]]).all()


def test_dosages_of_mixed_ploidy():
    matrix = np.random.default_rng(0).integers(-1, 2, (200, 7))
    genotypes = Genotypes.from_matrix(np.arange(200), matrix, 200, Samples.numbered((2, 1, 4)))
    parts = np.split(matrix, [2, 3], axis=1)
    plain = [np.where((part < 0).any(axis=1), -1, part.sum(axis=1)) for part in parts]
    assert (genotypes.dosages() == np.transpose(plain)).all()


def test_bases_beyond_the_data_are_inaccessible():
    genotypes = Genotypes.from_matrix([5, 15], [[0, 1], [1, 0]], 20)
    wider = genotypes.between(10, 40)
    assert wider.positions.tolist() == [15]
    assert wider.accessible_counts([10, 20, 40]).tolist() == [10, 0]


def test_a_map_is_interpolated_and_goes_on_at_its_mean_rate():
    genetic_map = GeneticMap(np.array([100.0, 200, 300]), np.array([0.5, 0.5, 0.7]))
    assert genetic_map.at([150, 250, 400]) == pytest.approx([0.5, 0.6, 0.8])
    assert genetic_map.piece(150, 250).at([0, 50, 100]) == pytest.approx([0, 0, 0.1])


@pytest.mark.parametrize(
    ("positions", "matrix", "ploidies", "words"),
    [
        ([1, 2], [[0, 1], [2, 0]], None, "2 in row 1, column 0"),
        ([1, 2], [[0, 1], [256, 0]], None, "256 in row 1"),
        ([1, 2], [[0, 0.5], [1, 0]], None, "0.5 in row 0"),
        ([1, 2], [[0, np.nan], [1, 0]], None, "nan in row 0"),
        ([1, 2], np.zeros((2, 3, 2)), None, "shape"),
        ([1, 2, 3], [[0, 1], [1, 0]], None, "3 positions and 2 rows"),
        ([2, 1], [[0, 1], [1, 0]], None, "out of order"),
        ([1, 10], [[0, 1], [1, 0]], None, "10 lies outside"),
        ([-1, 1], [[0, 1], [1, 0]], None, "-1 lies outside"),
        ([0.1, 0.2, 0.7], [[0, 1]] * 3, None, "as ms writes"),
        ([1, 2], [[0, 1], [1, 0]], (2, 2), "4 chromosomes"),
    ],
)
def test_a_matrix_is_checked(positions, matrix, ploidies, words):
    with pytest.raises(ShicError, match=words):
        Genotypes.from_matrix(positions, matrix, 10, ploidies and Samples.numbered(ploidies))
