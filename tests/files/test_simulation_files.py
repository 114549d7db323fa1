"""ms output, feature vectors, and the VCF writer."""

import numpy as np
import pytest

from shic import Genotypes, Sample, Samples, ShicError
from shic.files import read_fvec, read_ms, write_fvec, write_vcf
from shic.files.ms import is_ms_file, ms_header, ms_text
from support.vcf_files import random_calls, read

MS = "ms 3 2 -t 1\n1 2 3\n\n//\nsegsites: 0\n\n"
MS += "//\t1.5\nsegsites: 2\npositions: 0.1 0.5\n01\n10\n00\n"


def plain_sites(points, length):
    """diploSHIC's rule, one SNP at a time."""
    sites, previous = [], None
    for point in points:
        site = max(int(length * (point + 1e-6 * (point == previous))), 1)
        sites.append(max(site, sites[-1] + 1) if sites else site)
        previous = point
    kept = [site for site in sites if site <= length]
    free = [site for site in range(length, 0, -1) if site not in kept]
    return sorted(kept + free[: len(sites) - len(kept)])


@pytest.mark.parametrize("seed", range(10))
def test_positions_follow_diploshic(tmp_path, seed):
    points = np.sort(np.random.default_rng(seed).integers(0, 100, 40) / 100)
    positions = " ".join(map(str, points))
    (tmp_path / "a").write_text(f"ms 1 1\n//\nsegsites: 40\npositions: {positions}\n{'1' * 40}\n")
    (genotypes,) = read_ms(tmp_path / "a", 50)
    assert (genotypes.positions + 1).tolist() == plain_sites(points, 50)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_reading_ms(tmp_path, newline):
    (tmp_path / "a").write_text(MS, newline=newline)
    empty, second = read_ms(tmp_path / "a", 100)
    assert is_ms_file(tmp_path / "a") and (len(empty), empty.chromosomes) == (0, 3)
    assert second.positions.tolist() == [9, 49]
    assert second.matrix().tolist() == [[0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    "positions",
    [
        " 0.29 0.57 0.58",
        "   0.290   0.570   0.580 ",
        "\t0.29\t0.57 0.58",
        " 0.29 0.570 .58",
        " 0.29 5.7e-1 0.58000",
        " 0.29 0.57 1.00",
        " 0.2899999999999999 0.5700000000000001 0.5800000000000000",
    ],
)
def test_positions_are_read_as_python_reads_them(tmp_path, positions):
    (tmp_path / "a").write_text(f"//\nsegsites: 3\npositions:{positions}\n101\n010\n")
    (genotypes,) = read_ms(tmp_path / "a", 100)
    assert (genotypes.positions + 1).tolist() == plain_sites(map(float, positions.split()), 100)


def test_a_byte_order_mark_hides_no_replicate(tmp_path):
    (tmp_path / "a").write_text("segsites: 1\npositions: 0.5\n0\n1\n" * 2, "utf-8-sig")
    assert len(list(read_ms(tmp_path / "a", 100))) == 2


@pytest.mark.parametrize("chromosomes", [2, 8, 63, 64, 131])
def test_missing_calls_in_ms_read_back(tmp_path, chromosomes):
    rng = np.random.default_rng(1)
    matrix = rng.integers(-1, 2, (30, chromosomes))
    text = ms_text(Genotypes.from_matrix(range(30), matrix, 100), rng)
    (tmp_path / "a").write_text(text.replace("N", "?", 3))
    np.testing.assert_array_equal(next(read_ms(tmp_path / "a", 100)).matrix(), matrix)
    (tmp_path / "a").write_text(text.replace("N", "2", 1))
    with pytest.raises(ShicError, match="other than 0 and 1"):
        list(read_ms(tmp_path / "a", 100))


def test_ms_cut_anywhere_is_refused(tmp_path):
    for end in range(len(MS) - 1):
        (tmp_path / "a").write_text(MS[:end])
        with pytest.raises(ShicError):
            list(read_ms(tmp_path / "a", 100))


def test_written_ms_keeps_each_snp_in_its_base(tmp_path):
    rng = np.random.default_rng(1)
    length, positions = 1_100_000, [0, 7, 7, 1_099_999]
    genotypes = Genotypes.from_matrix(positions, rng.integers(0, 2, (4, 70)), length)
    text = ms_header("shic 70 1", [1, 2]) + ms_text(genotypes, rng)
    points = np.array(text.splitlines()[5].split()[1:], float)
    assert (points * length).astype(int).tolist() == positions and (np.diff(points) > 0).all()
    (tmp_path / "a").write_text(text)
    np.testing.assert_array_equal(
        next(read_ms(tmp_path / "a", length)).matrix(), genotypes.matrix()
    )


@pytest.mark.parametrize("name", ["ms/hard_n100.haploid.fvec", "vcf/refanc.diploid.fvec"])
def test_feature_vectors_keep_diploshics_layout(shared, tmp_path, name):
    original = shared / "sweeps/reference-stats" / name
    names, matrix, coordinates = read_fvec(original)
    assert ("diplo_distVar_win0" in names) == ("diploid" in name) != ("distVar_win0" in names)
    write_fvec(tmp_path / "a", names, matrix, coordinates)
    np.testing.assert_array_equal(read_fvec(tmp_path / "a")[1], matrix)
    ours, theirs = (np.loadtxt(path, str) for path in (tmp_path / "a", original))
    assert (ours[0] == theirs[0]).all()
    np.testing.assert_array_equal(matrix, theirs[1:, -len(names) :].astype(float))
    if name.startswith("vcf"):
        assert (ours[:, :4] == theirs[:, :4]).all()
        assert (coordinates["start"][0], coordinates["window_start"][0]) == (50_000, 0)


@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.gz"])
@pytest.mark.parametrize("polarised", [True, False])
def test_a_written_vcf_reads_back(tmp_path, runtime, name, polarised):
    matrix = random_calls(np.random.default_rng(1), 50, 40, 0.1).reshape(50, -1)[:, 1:]
    samples = Samples((Sample("male", 1), *(Sample(f"f{i}", 2) for i in range(39))))
    genotypes = Genotypes.from_matrix(np.arange(50) * 3, matrix, 200, samples, polarised)
    write_vcf(tmp_path / name, {"X": genotypes})
    genome, back = read(tmp_path / name, runtime)
    assert (back.samples, back.polarised, genome.contigs[0].length) == (samples, polarised, 200)
    np.testing.assert_array_equal(back.matrix(), genotypes.segregating().matrix())
    np.testing.assert_array_equal(back.positions, genotypes.segregating().positions)
