"""Plugins without packaging, through whole experiments."""

import os
import sys
from types import ModuleType

import pytest

import shic
from shic.files import write_vcf
from support.plugin_runs import Toy, python


@pytest.fixture
def toy(tmp_path, monkeypatch):
    return Toy(tmp_path, monkeypatch)


def test_a_file_works_in_workers_and_is_recomputed_only_once_edited(toy):
    first = toy.run(jobs=2)
    assert toy.processes("m") - {os.getpid()}
    toy.work()
    assert toy.run() == first
    assert toy.work()["s"] == 0

    stamp = toy.plugin.stat()
    toy.edit("POWER = 1", "POWER = 3")
    os.utime(toy.plugin, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert first != toy.run() == toy.run("fresh")


@pytest.mark.slow
def test_a_failure_in_a_worker_names_the_plugin_and_its_line(toy):
    toy.edit('trace("m")', "1 / 0")
    line = toy.plugin.read_text().splitlines().index("    1 / 0") + 1
    message = rf"'load' of the plugin 'toy\.py' failed with ZeroDivisionError.*line {line}\)"
    with pytest.raises(shic.ShicError, match=message):
        toy.run(jobs=2)


def test_registered_components_follow_their_globals(toy, monkeypatch):
    """As in a notebook, where a cell changes a value that a registered function reads."""
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    cell = vars(sys.modules["__main__"])
    exec(toy.plugin.read_text(), cell)
    shic.register(*cell["COMPONENTS"])
    try:
        first = toy.run(plugin=[])
        cell["POWER"] = 3
        toy.work()
        assert toy.run(plugin=[]) != first
        assert toy.work()["s"] == 0
        assert "code of 'shic.register(load)'" in (toy.folder / "out/summary.json").read_text()
    finally:
        shic.unregister(*cell["COMPONENTS"])


@pytest.mark.slow
@pytest.mark.parametrize("from_file", [True, False], ids=["script", "prompt"])
def test_a_script_works_in_workers_and_its_next_run_reuses_the_work(toy, from_file):
    def run_script():
        code = toy.plugin.read_text() + (
            "shic.register(*COMPONENTS)\nshic.run('toy.yaml', 'out', jobs=2)\nprint(os.getpid())"
        )
        (toy.folder / "script.py").write_text(code)
        return int(python(*(["script.py"] if from_file else ["-c", code]), cwd=toy.folder).stdout)

    pid = run_script()
    assert toy.processes("m") - {pid}
    toy.work()
    pid = run_script()
    measured = toy.processes("m") - {pid}
    assert toy.work()["s"] == 0 and not measured
    assert toy.scores() == toy.run("from-plugin-file")
    toy.edit("found += value", "found += value * value")
    run_script()
    assert toy.scores("from-plugin-file") != toy.scores() == toy.run("fresh")


def test_a_model_is_fitted_again_on_opening_and_imports_no_file(toy, monkeypatch):
    registry = shic.Registry([toy.plugin])
    simulator = registry.get(shic.Simulator, "toy")
    hard = registry.get(shic.RegionClass, "hard")
    priors = shic.Priors(window=3000, subwindows=3, chromosomes=10)
    rng = shic.seeded_generator(1)
    contigs = {str(seed): simulator.simulate(hard.draw(rng, priors), seed) for seed in range(9)}
    write_vcf(vcf := toy.folder / "data.vcf", contigs)
    scan = "scan: {vcf: data.vcf, null_replicates: 100}\n"
    toy.experiment.write_text(toy.experiment.read_text().partition("test_sets")[0] + scan)
    shic.run(toy.experiment, toy.folder / "trained", plugin=[toy.plugin], jobs=1, quiet=True)
    options = {"model": toy.folder / "trained/model.shic", "jobs": 1, "quiet": True, "seed": 99}

    shic.scan(vcf, toy.folder / "opened", plugin=[toy.plugin], **options)
    windows = [(toy.folder / name / "windows.tsv").read_text() for name in ("trained", "opened")]
    assert windows[0] == windows[1] and "hard" in windows[0].partition("\n")[2]

    toy.edit("POWER = 1", "POWER = 2")
    with pytest.raises(shic.ShicError, match="'load' now gives other values"):
        shic.scan(vcf, toy.folder / "edited", plugin=[toy.plugin], **options)

    toy.edit("POWER = 2", "POWER = 1; trace('i')")
    monkeypatch.chdir(toy.folder)
    monkeypatch.setattr(sys, "path", [str(toy.folder), *sys.path])
    with pytest.raises(shic.ShicError, match=r"'centroids' from the plugin 'toy\.py'.*--plugin"):
        shic.scan(vcf, toy.folder / "refused", **options)
    assert toy.work()["i"] == 0
