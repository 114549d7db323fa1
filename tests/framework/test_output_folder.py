"""No run destroys anything, or mixes its results with another's."""

import json
import subprocess
import sys
from pathlib import Path

import attrs
import pytest

import shic
from support.plugin_runs import environment

MS = "ms 4 1 -t 1\n//\nsegsites: 2\npositions: 0.1 0.5\n01\n10\n00\n11\n"


@attrs.frozen
class Options:
    names: tuple[str, ...] = shic.option((), help="The files to write.")
    text: str = shic.option("result", help="What they hold.")
    source: Path | None = shic.option(None, help="An input.")
    again_in: str | None = shic.option(None, help="A folder for a second run, meanwhile.")


@pytest.fixture
def write(tmp_path):
    def infer(context, options):
        run.started += 1
        if options.again_in:
            shic.infer("write", options.again_in)
        return shic.Inference(headline="", documents=dict.fromkeys(options.names, options.text))

    def run(**options):
        return shic.infer("write", tmp_path, jobs=1, **options)

    run.started = 0
    model = shic.InferenceModel(name="write", options=Options, infer=infer)
    shic.register(model)
    yield run
    shic.unregister(model)


def listing(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)) for path in files}


@pytest.mark.parametrize(("name", "started"), [("regions.tsv", 0), ("odd.txt", 1)])
def test_an_input_under_the_name_of_a_result_is_kept(write, tmp_path, name, started):
    (tmp_path / name).write_text("mine")
    (tmp_path / "link").symlink_to(name)
    with pytest.raises(shic.ShicError, match=f"would replace .*{name}"):
        write(names=name, source=tmp_path / "link")
    assert (tmp_path / name).read_text() == "mine" and write.started == started
    assert listing(tmp_path) == {name, "link"}


def test_a_scan_keeps_a_mask_under_the_name_of_a_result(tmp_path):
    (tmp_path / "candidates.bed").write_text("1\t0\t5\n")
    with pytest.raises(shic.ShicError, match="would replace"):
        shic.scan(tmp_path / "a.vcf", tmp_path, exclude=tmp_path / "candidates.bed")


def test_a_folder_that_is_an_input_takes_no_results(write, tmp_path):
    with pytest.raises(shic.ShicError, match="is an input"):
        write(source=tmp_path)


def test_an_earlier_result_may_be_an_input(write, tmp_path):
    write(names="a")
    write(names="a", source=tmp_path / "a")
    write(source=tmp_path / "a")
    assert listing(tmp_path) == {"a", "report.html", "summary.json"}


def test_a_run_replaces_one_of_its_shape_and_sets_another_aside(write, tmp_path):
    (tmp_path / "notes").write_text("mine")
    write(names="a,deep/b", text="first")
    write(names="a,deep/b", text="second")
    write(names="a", text="third")
    own = {"a", "report.html", "summary.json"}
    assert listing(tmp_path) == {"notes", *own, *(f"earlier-1/{name}" for name in {*own, "deep/b"})}
    assert [(tmp_path / name).read_text() for name in ("a", "earlier-1/a")] == ["third", "second"]
    assert set(json.loads((tmp_path / "summary.json").read_text())["files"]) == own


def test_a_run_with_fewer_candidates_replaces_the_figures_of_one_with_more(write, tmp_path):
    write(names="a,figures/candidate-1.svg,figures/candidate-2.svg")
    (tmp_path / "figures/candidate-mine.svg").write_text("mine")
    write(names="a,figures/candidate-1.svg")
    figures = {"figures/candidate-1.svg", "figures/candidate-mine.svg"}
    assert listing(tmp_path) == {"a", "report.html", "summary.json", *figures}


def test_a_file_that_no_run_made_is_never_replaced(write, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    write()
    assert (tmp_path / "earlier-1/report.html").read_text() == "mine"


def test_a_second_run_in_the_folder_is_refused(write, tmp_path):
    with pytest.raises(shic.ShicError, match="Another run"):
        write(again_in=str(tmp_path))
    assert write.started == 1 and listing(tmp_path) == set()


@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.tbi", "samples.txt"])
def test_a_table_never_replaces_an_input(tmp_path, name):
    for file in ("a.vcf", "a.vcf.tbi", "samples.txt"):
        (tmp_path / file).write_text("mine")
    with pytest.raises(shic.ShicError, match="would replace the input"):
        shic.stats(tmp_path / "a.vcf", tmp_path / name, samples=tmp_path / "samples.txt")


def test_standard_output_is_added_to(tmp_path):
    (tmp_path / "a.ms").write_text(MS)
    stats = f"{sys.executable} -m shic stats a.ms -o /dev/stdout --statistics pi --raw --jobs 1"
    script = f"echo first > log; {{ {stats}; echo last; }} >> log"
    subprocess.run(script, shell=True, cwd=tmp_path, env=environment(), check=True)
    lines = (tmp_path / "log").read_text().splitlines()
    assert (lines[0], lines[1], lines[-1], len(lines)) == ("first", "rep\tsubwin\tpi", "last", 14)
