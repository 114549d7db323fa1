"""Train and test an experiment's methods, and write its tables and models."""

from pathlib import Path

from shic.commands.results import Findings
from shic.experiments.design import Design, file_stem
from shic.experiments.metrics import metrics_table, paired_table
from shic.experiments.outcomes import outcomes_of
from shic.experiments.sets import Resources
from shic.experiments.settings import ExperimentFields
from shic.experiments.tables import calls_table, costs_table, score_rows
from shic.experiments.trials import run_trials
from shic.report.experiment_sections import experiment_headline, experiment_sections
from shic.utils.outputs import write_rows, write_table

_SCORE_DIGITS = 9


def experiment_into(
    folder: Path, fields: ExperimentFields, design: Design, resources: Resources
) -> Findings:
    trials = run_trials(design, fields.training_seeds, resources)
    outcomes = list(outcomes_of(design, trials, fields.resamples, resources))
    estimates = [estimate for outcome in outcomes for estimate in outcome.estimates]
    write_table(folder / "metrics.tsv", metrics_table(estimates))
    write_table(folder / "paired.tsv", paired_table(estimates))
    write_table(folder / "calls.tsv", calls_table(outcomes))
    write_table(folder / "costs.tsv", costs_table(trials), digits=3)
    write_rows(folder / "scores.tsv", score_rows(outcomes, resources.runtime.seed), _SCORE_DIGITS)
    for entrant in design.saved:
        path = folder / "model.shic"
        if path.exists():
            path = folder / "models" / f"{file_stem(entrant.name)}.shic"
            path.parent.mkdir(exist_ok=True)
        path.write_bytes(trials[entrant][0].model_file())
    counts = {
        "training_replicates": {
            one.name: trials[one][0].costs()["training_replicates"] for one in trials
        },
        "test_replicates": {outcome.test.name: len(outcome.labels) for outcome in outcomes},
    }
    sections = list(experiment_sections(fields.description, design, outcomes, trials))
    return Findings(experiment_headline(outcomes), sections, {"counts": counts})
