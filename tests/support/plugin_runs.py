"""Installs a project into a folder of the test's own, and runs experiments with plugins."""

import os
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import shic

_EXPERIMENT = """
simulation:
  {{simulator: toy, window: 3000, subwindows: 3, chromosomes: 10, mutation_rate: 2e-7,
   recombination_rate: 2e-7}}
methods: [centroids]
training_sets: {{train: {{replicates: {replicates}}}}}
test_sets: {{test: {{replicates: {replicates}}}}}
tasks: [hard_vs_neutral]
models: []
resamples: 100
"""


def install(project, site):
    """Put `site` on the path, and `project` too, for its entry points to be found."""
    settings = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    name, version = settings["name"], settings["version"]
    record = site / f"{name.replace('-', '_')}-{version}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    points = "".join(f"{k} = {v}\n" for k, v in settings["entry-points"]["shic"].items())
    (record / "entry_points.txt").write_text(f"[shic]\n{points}")
    return [site, project]


def environment(path=(), **variables):
    folders = [*map(str, path), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(folders)} | variables


def python(*arguments, cwd, path=(), check=True, **settings):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=environment(path), capture_output=True, text=True, **settings
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def metric(folder, task, name="auc"):
    rows = [line.split("\t") for line in (folder / "metrics.tsv").read_text().splitlines()]
    (value,) = [float(row[4]) for row in rows if row[2:4] == [task, name]]
    return value


class Toy:
    """A folder with the toy plugin, a small experiment that uses it, and a trace of its work."""

    def __init__(self, folder, monkeypatch, replicates=20):
        self.folder = folder
        self.plugin = folder / "toy.py"
        self.experiment = folder / "toy.yaml"
        self.traces = folder / "traces"
        self.gate = self.traces / "gate"
        self.traces.mkdir()
        self.plugin.write_text(Path(__file__).with_name("traced_plugin.py").read_text())
        self.experiment.write_text(_EXPERIMENT.format(replicates=replicates))
        monkeypatch.setenv("TOY_TRACE", str(self.traces))

    def run(self, output="out", **options):
        """The scores of every test replicate."""
        options = {"jobs": 1, "quiet": True, "plugin": [self.plugin]} | options
        shic.run(self.experiment, self.folder / output, **options)
        return self.scores(output)

    def command(self, *options, output="out"):
        return ["-m", "shic", "run", "toy.yaml", "-o", output, "--plugin", "toy.py", *options]

    def scores(self, output="out"):
        return (self.folder / output / "scores.tsv").read_text()

    def edit(self, old, new):
        text = self.plugin.read_text()
        assert old in text
        self.plugin.write_text(text.replace(old, new))

    def processes(self, mark=""):
        return {int(path.stem) for path in self.traces.glob("*.trace") if mark in path.read_text()}

    def work(self):
        """Since it was last asked: 'n'eutral and 's'elected simulations, and 'm'easurements."""
        marks = Counter()
        for path in self.traces.glob("*.trace"):
            marks.update(path.read_text())
            path.unlink()
        return marks
