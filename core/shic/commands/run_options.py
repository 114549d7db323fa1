"""The options of `run`, in a module that is quick to import."""

from pathlib import Path

import attrs

from shic.experiments.overrides import Override
from shic.utils.options import option


@attrs.frozen(kw_only=True, eq=False)
class ExperimentOptions:
    experiment: Path = option(
        help="Name a YAML file, or an experiment that `shic experiments` lists.", argument=True
    )
    set: tuple[Override, ...] = option(
        (),
        help="KEY=VALUE, in place of the file's. Dots lead into sections and * stands for every "
        "key, as in 'test_sets.*.replicates=200'.",
    )
    vcf: tuple[Path, ...] = option((), help="A file that the experiment's 'scan' reads.")
    cache: Path | None = option(
        None, help="A folder for simulations, which runs may share. [default: OUTPUT/cache]"
    )
