"""Installs a project as pip would, into a folder of the test's own, and runs the command."""

import os
import subprocess
import sys
import tomllib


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
