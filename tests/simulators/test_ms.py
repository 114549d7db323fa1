"""`shic ms`."""

import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from shic import Genotypes, ShicError
from shic.cli.main import main
from shic.commands.discoal_flags import parse_command
from shic.files import read_ms
from shic.files.ms import ms_text
from support import simulating as sim
from support.clusters import is_running, wait_until


def test_every_reference_command_runs_and_reads_back(shared, tmp_path):
    for words in sim.reference_flags(shared).values():
        (tmp_path / "out.ms").write_text(sim.ms_output([words[0], 2, *words[2:]]))
        assert [one.chromosomes for one in read_ms(tmp_path / "out.ms", 110_000)] == [100, 100]


def test_flags_are_in_discoals_units():
    flags = "-t 44 -r 88 -N 1000 -ws 0.01 -a 100 -x 0.25 -f 0.1 -c 0.8 -uA 0.4 -en 0.5 0 3 -i 4"
    scenario = sim.scenario_of(f"10 1 110000 {flags}".split())
    assert (scenario.mutation_rate, scenario.recombination.mean_rate) == pytest.approx((1e-7, 2e-7))
    sweep, deme = scenario.selection, scenario.demography.demes[0]
    assert (sweep.s, sweep.end_time, sweep.position) == (0.05, 40, 27_500)
    assert (sweep.start_frequency, sweep.final_frequency) == (0.1, 0.8)
    assert sweep.recurrent_mutation_rate == 1e-4
    assert (deme.size_at(1999), deme.size_at(2001)) == (1000, 3000)


def test_priors_override_fixed_values_and_stay_in_bounds():
    flags = "-Pt 1 2 -t 50 -Pre 5 8 -Pu 0.1 0.2 -ws 0 -Pa 10 20 -Px 0.4 0.6 -Pe1 0.3 0.4 2 3 -N 100"
    command, rng = parse_command(f"10 1 100000 {flags}".split()), np.random.default_rng(1)
    scenarios = [command.draw(rng) for _ in range(50)]
    for read, low, high in [
        (lambda one: one.mutation_rate * 4e7, 1, 2),
        (lambda one: one.recombination.total * 400, 0, 8),
        (lambda one: one.selection.end_time, 40, 80),
        (lambda one: one.selection.s, 0.05, 0.1),
        (lambda one: one.selection.position, 40_000, 60_000),
        (lambda one: one.demography.demes[0].epochs[0].end_time, 120, 160),
        (lambda one: one.demography.demes[0].epochs[0].start_size, 200, 300),
    ]:
        values = list(map(read, scenarios))
        assert low <= min(values) < (low + high) / 2 < max(values) <= high


def test_an_exponential_prior_is_clamped_as_discoal_does():
    prior, rng = (
        parse_command(["10", "1", "100", "-t", "1", "-Pre", "5", "5"]).priors["r"],
        np.random.default_rng(1),
    )
    draws = np.array([prior.draw(rng) for _ in range(10_000)])
    assert (draws == 5).mean() == pytest.approx(np.exp(-1), abs=0.02)
    assert draws.mean() == pytest.approx(5 * (1 - np.exp(-1)), rel=0.02)


def test_a_neutral_fixation_lowers_diversity():
    scenario = sim.scenario_of(["10", "1", "100", "-t", "20", "-wn", "0"])
    diversity = np.mean([sim.diversity(one).sum() for one in sim.replicates(scenario, 400)])
    assert 8 < diversity < 15


def test_unseeded_runs_differ_and_print_the_seeds_that_repeat_them():
    first, second = (sim.ms_output("6 3 100 -t 5").split("\n", 2) for _ in range(2))
    assert first[2] != second[2]
    assert sim.ms_output(f"6 3 100 -t 5 -d {first[1]}").split("\n", 2)[2] == first[2]


def test_a_long_seed_keeps_every_digit():
    seed = 12345678901234567891
    first, again = (
        sim.ms_output("6 1 100 -t 5", seed=seed),
        sim.ms_output(f"6 1 100 -t 5 -d {seed} 0"),
    )
    assert first.split("\n")[1:] == again.split("\n")[1:]


def test_output_is_the_same_for_any_jobs():
    several_batches = "6 500 100 -t 5 -ws 0 -a 500 -d 1 2"
    assert sim.ms_output(several_batches, jobs=2) == sim.ms_output(several_batches)


def test_a_brief_run_starts_no_workers(monkeypatch):
    monkeypatch.delattr("shic.utils.workers.LocalPool")
    assert sim.ms_output("6 500 100 -t 5 -ws 0 -a 500", jobs=None).count("//") == 500


@pytest.mark.parametrize(("chromosomes", "length", "digits"), [(3, 50, 6), (70, 10**9, 12)])
def test_the_text_is_that_of_plain_formatting(chromosomes, length, digits):
    rng = np.random.default_rng(1)
    calls, bases = rng.integers(-1, 2, (40, chromosomes)), np.linspace(0, length - 1, 40, dtype=int)
    text = ms_text(Genotypes.from_matrix(bases, calls, length), np.random.default_rng(2))
    points = (bases + np.random.default_rng(2).uniform(0.001, 0.999, 40)) / length
    assert text.split("\n") == [
        *("", "//", "segsites: 40"),
        "positions: " + " ".join(f"{point:.{digits}f}" for point in points),
        *("".join("01N"[call] for call in haplotype) for haplotype in calls.T),
        "",
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("10 1 100 -t 5 -g 1 100", "flag -g is not"),
        ("10 1 100 -t 5 -wd 0", "flag -wd is not"),
        ("10 1 100 -t", "-t THETA"),
        ("10 1 100 -t 5 6", "-t THETA"),
        ("10 1 100 -t five", "-t: 'five'"),
        ("10 1 100 -t -5", "negative"),
        ("10 1 100 -t 5 -N 1e308", "-N is too large"),
        ("10 1 100 -t 5 -d 1.5 2", "-d: '1.5'"),
        ("10 1 -t 5", "SITES"),
        ("1 1 100 -t 5", "SAMPLES"),
        ("10 1 100", "θ is missing"),
        ("10 1 100 -Pt 5 1", "reversed"),
        ("10 1 100 -t 5 -ws 0 -x 2", "-x is out of range"),
        ("10 1 100 -t 5 -ws 0 -f 0.5 -c 0.4", "-c greater"),
        ("10 1 100 -t 5 -en 0.1 1 2", "population 1"),
        ("10 1 100 -t 5 -en 0.1 0 0", "size of 0"),
        ("10 1 100 -t 5 -r 1e9", "recombination rate"),
    ],
)
def test_bad_commands_are_refused(arguments, words):
    with pytest.raises(ShicError, match=words):
        sim.ms_output(arguments)


def test_the_command_mixes_both_kinds_of_flag():
    words = "ms --seed 3 4 1 100 -t 5 --simulator msprime -a 10 --jobs 1"
    result = CliRunner().invoke(main, words.split())
    assert result.stdout.startswith("shic-ms 4 1 100 -t 5 -a 10\n3 0\n\n//\nsegsites:")
    assert "-a will not be used" in result.stderr


@pytest.fixture(params=["1", "2"], ids=["one job", "two jobs"])
def long_run(request):
    words = f"ms 100 1000000 100 -t 100 --quiet --jobs {request.param}".split()
    with subprocess.Popen(
        [sys.executable, "-m", "shic", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Tests run in a shell's background would otherwise pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stdout if line.startswith(b"segsites"))
        yield process
        process.kill()


def test_a_closed_pipe_ends_the_run_quietly(long_run):
    long_run.stdout.close()
    assert long_run.stderr.read() == b""


def test_ctrl_c_says_that_the_output_is_incomplete(long_run):
    long_run.send_signal(signal.SIGINT)
    assert long_run.communicate(timeout=60)[1].strip() == b"Stopped. The output is incomplete."
    assert long_run.returncode == 130


def test_a_very_long_run_says_so_at_once_and_stops_its_workers_when_killed():
    command = [
        sys.executable,
        "-m",
        "shic",
        *["ms", "100", "100000000", "100", "-t", "100", "--jobs", "2"],
    ]
    with subprocess.Popen(
        command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        assert b"hours of processor time" in run.stderr.readline()
        next(line for line in run.stdout if line.startswith(b"segsites"))
        workers = psutil.Process(run.pid).children(recursive=True)
        try:
            run.terminate()
            wait_until(lambda: not any(is_running(one.pid) for one in workers), 20)
            assert run.communicate(timeout=20)[1].strip() == b"Stopped. The output is incomplete."
            assert len(workers) >= 2 and run.returncode == 130
        finally:
            run.kill()
