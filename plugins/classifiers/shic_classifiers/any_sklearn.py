"""Any of scikit-learn's classifiers, named in the options."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, Self

import attrs

from shic import Classifier, ShicError, Training, guess_scalars, option, unknown_name
from shic_classifiers.paper import SHIC

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@cache
def _classifiers() -> dict[str, type]:
    """By public path. A model file records the options, so they never choose what is imported."""
    from sklearn.utils import all_estimators

    return {
        f"sklearn.{kind.__module__.split('.')[1]}.{name}": kind
        for name, kind in all_estimators(type_filter="classifier")
    }


def _classifier_named(name: str) -> type:
    for path, kind in _classifiers().items():
        if name in (path, kind.__name__):
            return kind
    known = _classifiers() if "." in name else (kind.__name__ for kind in _classifiers().values())
    raise unknown_name("scikit-learn classifier", name, known)


@attrs.frozen
class SklearnOptions:
    estimator: str = option(
        "sklearn.ensemble.RandomForestClassifier", help="A classifier's class, or just its name."
    )
    parameters: dict[str, Any] = option(attrs.Factory(dict), help="Its constructor's keywords.")
    standardise: bool = option(False, help="First give each feature mean 0 and variance 1.")

    def __attrs_post_init__(self) -> None:
        self.new_estimator()

    def new_estimator(self) -> Any:
        kind = _classifier_named(self.estimator)
        parameters = {
            key: None if value in ("None", "null") else value
            for key, value in guess_scalars(self.parameters).items()
        }
        try:
            estimator = kind(**parameters)
            # scikit-learn would check the values only on fitting, after all the simulating.
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
        except (TypeError, ValueError) as error:
            raise ShicError(f"{str(error).rstrip('.')}. Correct 'parameters'.") from error
        return estimator


class Adapted:
    """Seeded, and with probabilities even if the estimator gives none."""

    def __init__(self, training: Training, options: SklearnOptions) -> None:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        self.estimator = options.new_estimator()
        if self.estimator.get_params().get("random_state", 0) is None:
            self.estimator.set_params(random_state=training.seed)
        scaler = StandardScaler() if options.standardise else "passthrough"
        self.pipeline = make_pipeline(scaler, self.estimator)

    def fit(self, X: NDArray[np.floating], y: NDArray[np.int64]) -> Self:
        try:
            self.pipeline.fit(X, y)
        except ValueError as error:
            raise ShicError(
                f"{type(self.estimator).__name__} cannot be fitted: {str(error).rstrip('.')}. "
                "Change its 'parameters', or choose another 'estimator'."
            ) from error
        return self

    def predict_proba(self, X: NDArray[np.floating]) -> NDArray[np.float64]:
        import numpy as np
        from scipy.special import softmax

        if hasattr(self.pipeline, "predict_proba"):
            return self.pipeline.predict_proba(X)
        if not hasattr(self.pipeline, "decision_function"):
            return (self.pipeline.predict(X)[:, None] == self.pipeline.classes_).astype(float)
        scores = self.pipeline.decision_function(X).astype(float)
        return softmax(scores if scores.ndim == 2 else np.outer(scores, (0, 1)), axis=1)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        return self.estimator.feature_importances_


SKLEARN = Classifier(
    name="sklearn",
    description="Any scikit-learn classifier, by default on S/HIC's features",
    citation="Pedregosa et al. (2011) J Mach Learn Res 12:2825",
    options=SklearnOptions,
    build=Adapted,
    statistics=SHIC.statistics,
    classes=SHIC.classes,
)
