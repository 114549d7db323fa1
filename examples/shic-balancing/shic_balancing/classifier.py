"""A forest on raw values. S/HIC's shares of a window would hide how high β is."""

from typing import Any

from shic import Classifier, Training


def build(training: Training) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(200, min_samples_leaf=3, random_state=training.seed)


CLASSIFIER = Classifier(
    name="balancing-forest",
    description="A random forest on β, NCD and diversity, not normalised",
    build=build,
    statistics=("beta", "betaFolded", "NCD1", "pi", "thetaW", "tajD", "ZnS"),
    classes=("balancing", "linkedBalancing", "neutral"),
    normalised=False,
)
