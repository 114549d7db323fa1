"""Whatever is done to a text file, its reader gives a result or one clear message."""

import random
import time
import warnings
from pathlib import Path

import pytest

from shic import Demography, Priors, ShicError, parse_options
from shic.files import (
    read_fvec,
    read_genes,
    read_genetic_map,
    read_individuals,
    read_masks,
    read_ms,
)
from shic.files.tables.panels import choose_samples
from shic.utils.runtime import RunOptions, Runtime
from shic.utils.yaml_file import read_yaml
from support.fuzzing import mutated

INPUTS = Path(__file__).parent / "inputs"
PANEL = b"sample,pop,age,ploidy\na,A,0,2\nb,A,10,1\nc,B,0,\n"
PRIORS = b"window: 1.1Mb\nmutation_rate: {uniform: [1e-8, 2e-8]}\ndemography: [equilibrium]\n"


def given(pattern):
    return [path.read_bytes() for path in sorted(INPUTS.glob(pattern))]


def choose(path):
    for population in ("A", None):
        choose_samples(path, population, "abc", Runtime(RunOptions(quiet=True)))


READERS = {
    "map": (read_genetic_map, given("maps/*.map")),
    "mask": (
        lambda path: read_masks([path]),
        [*given("maps/a.*"), b"1\t0\t5\tCALLABLE\n1\t5\t9\tREF_N\n", b">1\nACNN\nPP\n>2\nA\n"],
    ),
    "genes": (read_genes, [*given("genes/*"), b"1\t0\t5\tA\n"]),
    "ms": (lambda path: list(read_ms(path, 1000)), given("ms/*")),
    "demes": (Demography.from_setting, given("demes/*")),
    "panel": (choose, [PANEL, b"a\nb\n", b"a A x\nb A y\n"]),
    "individuals": (read_individuals, [PANEL]),
    "fvec": (read_fvec, [b"chrom\tpi_win0\tpi_win1\n1\t0.5\t0.5\n1\t0.2\t0.8\n"]),
    "yaml": (lambda path: parse_options(read_yaml(path), Priors), [PRIORS]),
}


@pytest.mark.parametrize("rounds", [100, pytest.param(3000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", READERS)
def test_a_damaged_file_gives_a_result_or_a_message(tmp_path, kind, rounds):
    (read, originals), rng, failures = READERS[kind], random.Random(rounds), {}
    for _ in range(rounds):
        (tmp_path / "file").write_bytes(text := mutated(rng.choice(originals), rng))
        start = time.process_time()
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                read(tmp_path / "file")
        except ShicError:
            pass
        except Exception as error:
            failures[repr(error)[:80]] = text[:300]
        assert time.process_time() - start < 5, text
    assert not failures, "\n".join(map(str, failures.items()))
