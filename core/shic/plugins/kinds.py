"""The kinds of component that a plugin can provide."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs

from shic.utils.errors import ShicError
from shic.utils.options import parse_options

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from shic.data.genotypes import Genotypes
    from shic.plugins.registry import Registry
    from shic.scenarios.scenario import Scenario
    from shic.utils.outputs import Table
    from shic.utils.page import ReportSection
    from shic.utils.runtime import Runtime

_CORE = f"{Path(__file__).parents[1]}/"
_PLAIN_ERRORS = ShicError, MemoryError, OSError


@attrs.frozen
class Provider:
    """Where a component came from."""

    name: str
    version: str
    code_hash: Callable[[], str] = attrs.field(eq=False, repr=False)


@attrs.frozen(kw_only=True, eq=False)
class Component:
    """If `options` is set, each of the component's functions also gets the keyword `options`."""

    kind: ClassVar[str]

    name: str
    description: str = ""
    citation: str = ""
    options: type | None = None
    """An attrs class."""
    settings: Any = None
    """The chosen instance of `options`. The registry fills it in."""
    provider: Provider | None = None
    """The registry fills it in."""

    def configured(self, given: Mapping[str, Any] | None = None) -> Self:
        if self.options is not None:
            return attrs.evolve(self, settings=parse_options(given, self.options))
        if given:
            raise ShicError(
                f"The {self.kind} '{self.name}' takes no options. Remove: {', '.join(given)}."
            )
        return self

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call one of this component's functions, with its options if it has any."""
        if self.options is not None:
            keywords["options"] = self.settings or self.options()
        try:
            return function(*arguments, **keywords)
        except _PLAIN_ERRORS:
            raise
        except Exception as error:
            raise self._failure(error) from error

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """For code that the component supplied, but that takes no options, as an estimator's."""
        try:
            yield
        except _PLAIN_ERRORS:
            raise
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> ShicError:
        """The error to show when this component's own code raises."""
        frames = traceback.extract_tb(error.__traceback__)
        outside = [one for one in frames if not one.filename.startswith(_CORE)] or frames
        # The plugin's own last line says more than one deep inside a library.
        folder = Path(outside[0].filename).parent
        frame = [one for one in outside if Path(one.filename).parent == folder][-1]
        plugin = f" of the plugin '{self.provider.name}'" if self.provider else ""
        return ShicError(
            f"The {self.kind} '{self.name}'{plugin} failed with {type(error).__name__}: {error} "
            f"({frame.filename}, line {frame.lineno}). Mend the plugin, or tell its author."
        )


@attrs.frozen(kw_only=True, eq=False)
class Reader(Component):
    """A format of genotypes. It is chosen by the data and not by name, so it takes no options."""

    kind = "reader"

    accepts: Callable[[Any], bool]
    """Takes a `Path`, which need not exist, or any object. Every reader is asked, so be quick."""
    open: Callable[[Any], Any]
    """Takes what was accepted. Gives a `shic.files.Source`."""


@attrs.frozen(kw_only=True, eq=False)
class PerSnp:
    """A statistic's form with a score for each SNP. Of the statistic's own settings, only
    `references` and `is_pairwise` hold for it too."""

    compute: Callable[..., ArrayLike]
    """Takes a `Region`, a piece of a contig. Gives a number or NaN for each of its SNPs, which
    are those of `region.focal` if the statistic has `references`."""
    is_enough_flank: Callable[..., bool] | None = None
    """Takes the `Region` on one side of a piece, which grows until this is true or the contig
    ends. `region.window` is the piece with both flanks."""
    standardised: Literal["overall", "by frequency"] | None = None
    """Adds a column of z-scores: among all SNPs, or among those of a like frequency."""
    needs_phase: bool = False
    needs_ancestral: bool = False
    options: type | None = None
    """An attrs class, if these two functions take other options than the statistic's."""


@attrs.frozen(kw_only=True, eq=False)
class Statistic(Component):
    kind = "statistic"

    compute: Callable[..., ArrayLike]
    """Takes a `Region`. Gives one number, or one for each of `values`. NaN if undefined."""
    values: tuple[str, ...] = ()
    slices: int = 1
    """`values` come in runs of this many: one measure, in equal slices of the subwindow."""
    needs_phase: bool = False
    needs_ancestral: bool = False
    needs_map: bool = False
    """It is left out unless the data have a genetic map."""
    references: int = 0
    """The fewest reference populations that it needs. With fewer it is left out."""
    is_pairwise: bool = False
    """It compares with each reference on its own, so `shic stats` gives a column for each."""
    is_contrast: bool = False
    """It is a ratio between populations, as F_ST is, which `shic stats` never turns into shares."""
    is_covariate: bool = False
    """It describes a window's setting, not its genotypes, so the null is not fitted to it."""
    unphased: str | None = None
    """The statistic that stands in for this one when the data lack phase."""
    site_power: int = 0
    """Values are divided by the accessible sites to this power: 1 for a sum over sites."""
    scope: Literal["subwindow", "window"] = "subwindow"
    needs_flanks: bool = False
    """Gives each subwindow's region its surrounding `window`."""
    fit_background: Callable[..., NDArray[np.float64]] | None = None
    """Takes neutral windows, as `Region`s. `compute` gets the result as keyword `background`."""
    per_snp: PerSnp | None = None
    """For `shic stats --per-snp`."""

    def for_snps(self, form: PerSnp) -> Statistic:
        """With the options and the needs of a per-SNP form in place of its own."""
        return attrs.evolve(
            self,
            options=form.options or self.options,
            settings=None if form.options else self.settings,
            needs_phase=form.needs_phase,
            needs_ancestral=form.needs_ancestral,
            unphased=None,
        )

    @property
    def value_names(self) -> tuple[str, ...]:
        return self.values or (self.name,)

    @property
    def is_local(self) -> bool:
        """Whether a subwindow's value is the same in every window that holds it."""
        return self.scope == "subwindow" and not self.needs_flanks


@attrs.frozen(kw_only=True, eq=False)
class RegionClass(Component):
    kind = "class"

    draw: Callable[..., Scenario]
    """Takes a random generator and `Priors`."""
    group: str
    """'selected', 'linked', 'neutral', or a group of its own, which is scanned for as selected."""
    colour: str = "#808080"
    mirrored: str | None = None
    """The class of a window read from right to left, if that is another."""

    @property
    def is_neutral(self) -> bool:
        return self.group == "neutral"

    @property
    def is_sweep(self) -> bool:
        return self.group == "selected"

    @property
    def is_selected(self) -> bool:
        return self.group not in ("neutral", "linked")


@attrs.frozen(kw_only=True, eq=False)
class Simulator(Component):
    kind = "simulator"

    simulate: Callable[..., Genotypes]
    """Takes a `Scenario` and a seed below 2³¹. Gives phased, polarised, complete genotypes."""
    objection: Callable[..., str | None]
    """Takes a `Scenario`. Gives None if it is supported, or else the reason."""
    known_settings: tuple[str, ...] = ()
    """The keys of `Scenario.settings` that it honours."""
    shows_selected_site: bool = False
    """Whether the selected allele is among the SNPs, unless all samples carry it or none."""

    def objection_to(self, scenario: Scenario) -> str | None:
        for name in scenario.settings:
            if name not in self.known_settings:
                return f"it does not know the setting '{name}'"
        return self.call(self.objection, scenario)


@attrs.frozen(kw_only=True, eq=False)
class Training:
    """What a classifier is told when it builds its estimator."""

    features: tuple[str, ...]
    """The columns of X: `<value>_win<k>`, or `<value>` for a statistic of the whole window."""
    classes: tuple[RegionClass, ...]
    """The labels in y are indices into these."""
    window: int
    subwindows: int
    seed: int
    jobs: int
    has_references: bool = False
    """Whether any of the features reads a reference population."""


@attrs.frozen(kw_only=True, eq=False)
class Classifier(Component):
    """Builds an estimator with scikit-learn's `fit(X, y)` and `predict_proba(X)`.

    The estimator may also have:

    - `to_arrays()`, a dict of plain arrays, from which `restore` rebuilds it;
    - `feature_importances_`;
    - `contrast(X, positive, negative)`, its own score for two lists of class indices;
    - `predict_parameters(X)`. Then `fit` also gets the keyword `truths`, which maps names such
      as 'position', 's' and 'age' to a value for each row. The prediction maps some of those
      names to rows of (low, estimate, high), a 90% interval;
    - `predict_shared(X)`, the chance that a sweep near the centre is in a reference too. It is
      learnt from the truth 'shared'.
    """

    kind = "classifier"

    build: Callable[..., Any]
    """Takes a `Training`."""
    restore: Callable[..., Any] | None = None
    """Takes a `Training` and the arrays. Without it, a saved model is fitted again on opening."""
    statistics: tuple[str, ...] = ()
    classes: tuple[str, ...]
    normalised: bool = True
    """Divide each statistic by its sum over the subwindows."""
    replicates: int = 1000
    """For each class, unless the experiment says otherwise."""
    scan_replicates: int | None = None
    """For each class in a scan, if fewer do with its own statistics, classes and 11 subwindows."""
    valleys: bool = False
    """Whether a scan's simulations get valleys of diversity, as from background selection."""
    takes_nan: bool = False
    """If not, an undefined value becomes its column's mean in training."""
    encode: Callable[..., ArrayLike] | None = None
    """Takes a whole window's `Genotypes`. Its arrays are then the rows of X, not statistics."""
    encoded_shape: tuple[int, ...] = ()
    genome_shares: bool = False
    """Whether a scan weights its classes by their shares of the genome, and not equally."""
    layout: Literal["window", "subwindow"] = "window"
    """'subwindow' trains on regions one subwindow long, and classifies the central one alone."""
    missing_flanks: bool = False
    """Whether it can call a window in which some flanking subwindows are NaN. It takes any NaN."""


@attrs.frozen(kw_only=True, eq=False)
class Ranker(Component):
    """Evidence of which allele a sweep favoured. A scan's simulations turn it into probability."""

    kind = "ranker"

    score: Callable[..., ArrayLike]
    """Takes a `Locus`. Gives each row a number, higher if it is likelier, or NaN for 0. A row's
    score may depend on the SNPs, but not on which other rows there are."""
    references: int = 0
    """The fewest reference populations that it needs."""
    gives_log_odds: bool = False
    """Then it needs little weighing, and serves where there are no simulations."""


@attrs.frozen(kw_only=True, eq=False)
class Inference:
    """What an inference model returns. The core writes it out."""

    headline: str
    tables: Mapping[str, Table] = attrs.field(factory=dict)
    """By file name, such as 'surface.tsv'."""
    documents: Mapping[str, Any] = attrs.field(factory=dict)
    """JSON data or plain text by file name, such as 'estimates.json'."""
    sections: Sequence[ReportSection] = ()
    counts: Mapping[str, Any] = attrs.field(factory=dict)
    """For `summary.json`."""


@attrs.frozen(eq=False)
class InferenceContext:
    runtime: Runtime
    registry: Registry
    batches: Callable[[Callable[[Any], Any], Iterable[Any], str], list[Any]]
    """`batches(function, items, label)` gives each item's result, as the data that JSON can hold.

    It works on the runtime's workers and keeps each result, so that a stopped run goes on.
    """


@attrs.frozen(kw_only=True, eq=False)
class InferenceModel(Component):
    """Its name is also its command and its section in an experiment, both made from `options`."""

    kind = "inference model"

    infer: Callable[..., Inference]
    """Takes an `InferenceContext`."""
