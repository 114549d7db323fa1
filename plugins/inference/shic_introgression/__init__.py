"""The timing of selection on introgressed alleles.

Each folder imports only earlier ones: model, sites, simulation, reading, analysis, output and
commands. `commands/timing.py` shows the whole run.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from shic import Inference, InferenceContext, InferenceModel, hookimpl
from shic_introgression.options import ExampleOptions, TimingOptions, ValidationOptions

_CITATION = (
    "Yair, Lee and Coop (2021). The timing of human adaptation from Neanderthal introgression. "
    "Genetics 218:iyab052."
)


def _infer_with(module: str) -> Callable[..., Inference]:
    """The module's `infer`, imported on first use so that loading the plugin stays cheap."""

    def infer(context: InferenceContext, options: Any) -> Inference:
        return import_module(f"{__name__}.commands.{module}").infer(context, options)

    return infer


@hookimpl
def shic_inference_models() -> Iterator[InferenceModel]:
    yield InferenceModel(
        name="timing",
        description="Test for selection on an introgressed allele, and estimate when it began.",
        citation=_CITATION,
        options=TimingOptions,
        infer=_infer_with("timing"),
    )
    yield InferenceModel(
        name="timing-example",
        description="Simulate a VCF with a selected introgressed allele, to try `timing` on.",
        citation=_CITATION,
        options=ExampleOptions,
        infer=_infer_with("example"),
    )
    yield InferenceModel(
        name="timing-validation",
        description="Measure the error, power and coverage of `timing` on the paper's design.",
        citation=_CITATION,
        options=ValidationOptions,
        infer=_infer_with("validation"),
    )
