"""A trained method, with all that it assumes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.features.feature_set import FeatureSet, Values
from shic.plugins.kinds import Training
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.references import Reference
from shic.training.calibration import Calibration, Floats, evidence
from shic.training.genome_calibration import GenomeCalibration
from shic.training.method import Method
from shic.training.null_tail import NullTail
from shic.training.replicates import Replicates
from shic.training.variant_model import VariantModel
from shic.utils.errors import ShicError


@attrs.frozen(kw_only=True, eq=False)
class Assumptions:
    """The data that a model was trained to read."""

    chromosomes: int
    ploidies: tuple[int, ...]
    """Sorted. They matter only without phase."""
    phased: bool
    polarised: bool
    snps_per_base: float | None
    """In a neutral replicate. None if the training files did not say."""
    references: tuple[Reference, ...] = ()
    natural_units: bool = True
    """False if nothing fixed the scale of s and of generations."""
    reference_size: float = 0.0
    """The N of scaled units."""
    provenance: str = "from files"
    """Where the training replicates came from, in words."""
    simulations: dict[str, Any] = attrs.field(factory=dict)
    """The priors, imperfections and simulator, as an experiment file gives them."""

    @classmethod
    def of(cls, chromosomes: int, imperfections: Imperfections, **others: Any) -> Assumptions:
        return cls(
            chromosomes=chromosomes,
            ploidies=tuple(sorted(imperfections.ploidies_of(chromosomes))),
            phased=imperfections.phased,
            polarised=imperfections.polarised,
            **others,
        )


@attrs.frozen(kw_only=True, eq=False)
class Validation:
    """How a model did on simulations that it was not trained on."""

    labels: NDArray[np.int64]
    probabilities: Floats
    null_scores: Floats
    """Sorted `evidence` of neutral replicates."""
    neutral_quantiles: Floats
    """Percentiles 0 to 100 of each plain statistic in a neutral subwindow, or NaN if unknown."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Model:
    method: Method
    features: FeatureSet
    assumptions: Assumptions
    seed: int
    estimator: Any
    imputed: Values | None = None
    """Each column's mean in training, which stands for NaN unless the classifier takes that."""
    training_data: Replicates | None = None
    """Kept only for a classifier that cannot store plain arrays."""
    calibration: Calibration | None = None
    validation: Validation | None = None
    genome_calibration: GenomeCalibration | None = None
    variant_model: VariantModel | None = None
    """These two are from the scan that trained the model."""

    @cached_property
    def null_tail(self) -> NullTail:
        validation, classes = self.validation, self.method.classes
        assert validation is not None
        selected = np.array([one.is_selected for one in classes])[validation.labels]
        return NullTail.of(
            validation.null_scores, evidence(validation.probabilities[selected], classes)
        )

    @property
    def has_neutral_reference(self) -> bool:
        """Whether real statistics can be set beside simulated ones."""
        return self.validation is not None and bool(
            np.isfinite(self.validation.neutral_quantiles).any()
        )

    def can_call(self, raw: Values) -> NDArray[np.bool_]:
        return can_call(self.method, self.features, raw)

    def inputs(self, raw: Values) -> Values:
        """What the classifier gets as X."""
        # Training features are stored in single precision, so real ones are rounded alike.
        inputs, classifier = np.asarray(raw, np.float32), self.method.classifier
        if classifier.encode:
            encoded = inputs[:, self.features.blocks[self.features.statistics[-1].name]]
            return encoded.reshape(len(inputs), *classifier.encoded_shape)
        if classifier.normalised:
            inputs = self.features.normalised(inputs)
        return inputs if self.imputed is None else np.where(np.isnan(inputs), self.imputed, inputs)

    def probabilities(self, raw: Values) -> Floats:
        """A column for each class. A row is NaN where there can be no call."""
        rows = self.can_call(raw)
        probabilities = np.full((len(raw), len(self.method.classes)), np.nan)
        if rows.any():
            votes = self._votes(raw if rows.all() else raw[rows])
            probabilities[rows] = self.calibration.apply(votes) if self.calibration else votes
        return probabilities

    def p_values(self, probabilities: Floats) -> Floats:
        """Against the neutral simulations alone."""
        return self.null_tail.p_values(evidence(probabilities, self.method.classes))

    def parameters(self, raw: Values) -> Mapping[str, Floats]:
        """Rows of (low, estimate, high) by parameter, if the classifier estimates any."""
        if not len(raw) or not hasattr(self.estimator, "predict_parameters"):
            return {}
        with self.method.classifier.blamed():
            return self.estimator.predict_parameters(self.inputs(raw))

    def shared(self, raw: Values) -> Floats:
        """The chance that a sweep is in a reference too. NaN if the classifier cannot say."""
        if not hasattr(self.estimator, "predict_shared"):
            return np.full(len(raw), np.nan)
        with self.method.classifier.blamed():
            return np.asarray(self.estimator.predict_shared(self.inputs(raw)), np.float64)

    def contrast(self, raw: Values, positive: list[int], negative: list[int]) -> Floats | None:
        """The classifier's own score for two lists of classes, if it has one."""
        if not hasattr(self.estimator, "contrast"):
            return None
        rows, scores = self.can_call(raw), np.full(len(raw), np.nan)
        if rows.any():
            with self.method.classifier.blamed():
                scores[rows] = self.estimator.contrast(self.inputs(raw[rows]), positive, negative)
        return scores

    def importances(self) -> Mapping[str, float]:
        found: Sequence[float] = getattr(self.estimator, "feature_importances_", ())
        return dict(zip(self.features.columns, found, strict=True)) if len(found) else {}

    def _votes(self, raw: Values) -> Floats:
        classifier, classes = self.method.classifier, len(self.method.classes)
        inputs = self.inputs(raw)
        with classifier.blamed():
            votes = np.asarray(self.estimator.predict_proba(inputs), np.float64)
        if votes.shape != (len(raw), classes) or not (votes >= 0).all():
            raise ShicError(
                f"The classifier '{classifier.name}' must give {classes} probabilities for each "
                "window, but some are missing, negative or NaN. Mend it, or change its options."
            )
        return votes


def training_context(method: Method, features: FeatureSet, seed: int, jobs: int) -> Training:
    return Training(
        features=features.columns,
        classes=method.classes,
        window=features.window,
        subwindows=features.subwindows,
        seed=seed % 2**32,
        jobs=jobs,
        has_references=method.reads_references,
    )


def can_call(method: Method, features: FeatureSet, raw: Values) -> NDArray[np.bool_]:
    known = features.has_values(raw)
    if method.classifier.missing_flanks:
        return known[:, features.subwindows // 2]
    return np.asarray(known.all(axis=1))
