"""Extra-Trees, fitted by scikit-learn and then kept as plain arrays."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from shic import ShicError, Training
from shic_classifiers.stored import Arrays, require, stored

if TYPE_CHECKING:
    from shic_classifiers.paper import ForestOptions

_FOLDS = 10
_WALKS_AT_ONCE = 50_000


def _leaves_reached(rows: NDArray[np.float32], arrays: Arrays) -> NDArray[np.int32]:
    """[tree, row]. All walks take a step together, and each drops out at its leaf."""
    roots, children = arrays["roots"], arrays["children"].ravel()
    nodes = roots.repeat(len(rows))
    row_starts = np.tile(np.arange(0, rows.size, rows.shape[1]), len(roots))
    walks = np.flatnonzero(nodes >= 0)
    while len(walks):
        splits = nodes.take(walks)
        values = rows.take(row_starts.take(walks) + arrays["features"].take(splits))
        nodes[walks] = reached = children.take(
            2 * splits + (values > arrays["thresholds"].take(splits))
        )
        walks = walks[reached >= 0]
    return ~nodes.reshape(len(roots), -1)


def _flattened(trees: list[Any]) -> dict[str, NDArray[Any]]:
    """Splits are numbered from 0 across all trees. Leaf k is written ~k, which is negative."""
    parts, splits, leaves = [], 0, 0
    for tree in trees:
        is_split = tree.children_left >= 0
        numbers = np.where(
            is_split, splits + np.cumsum(is_split) - 1, -leaves - np.cumsum(~is_split)
        )
        children = np.column_stack([tree.children_left, tree.children_right])
        parts.append(
            {
                "roots": numbers[:1].astype(np.int32),
                "children": numbers[children[is_split]].astype(np.int32),
                "features": tree.feature[is_split].astype(np.int32),
                "thresholds": tree.threshold[is_split],
                "leaves": tree.value[~is_split, 0],
            }
        )
        splits, leaves = splits + is_split.sum(), leaves + tree.n_leaves
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@attrs.define
class Forest:
    training: Training
    options: ForestOptions
    arrays: Arrays = attrs.field(factory=dict)

    def fit(self, X: NDArray[np.floating], y: NDArray[np.int64]) -> Self:
        from sklearn.ensemble import ExtraTreesClassifier

        options = self.options
        forest = ExtraTreesClassifier(
            n_estimators=options.trees,
            criterion=options.criterion,
            max_depth=options.max_depth,
            max_features=min(options.max_features or X.shape[1], X.shape[1]),
            min_samples_split=options.min_samples_split,
            min_samples_leaf=options.min_samples_leaf,
            bootstrap=options.bootstrap,
            random_state=self.training.seed,
        )
        if options.grid_search:
            forest.set_params(**self._best_settings(forest, X, y))
        forest.set_params(n_jobs=self.training.jobs).fit(X, y)
        arrays = _flattened([tree.tree_ for tree in forest.estimators_])
        self.arrays = arrays | {"importances": forest.feature_importances_}
        return self

    def _best_settings(
        self, forest: Any, X: NDArray[np.floating], y: NDArray[np.int64]
    ) -> dict[str, Any]:
        from sklearn.model_selection import GridSearchCV

        if np.bincount(y).min() < _FOLDS:
            raise ShicError(
                f"The grid search needs at least {_FOLDS} replicates of each class. Simulate more, "
                "or turn 'grid_search' off."
            )
        width = X.shape[1]
        grid = {
            "max_depth": [3, 10, None],
            "max_features": sorted({1, min(3, width), math.isqrt(width), width}),
            "min_samples_split": [2, 3, 10],
            "min_samples_leaf": [1, 3, 10],
            "bootstrap": [True, False],
            "criterion": ["gini", "entropy"],
        }
        search = GridSearchCV(forest, grid, cv=_FOLDS, n_jobs=self.training.jobs, refit=False)
        return search.fit(X, y).best_params_

    def predict_proba(self, X: NDArray[np.floating]) -> NDArray[np.float64]:
        rows = np.ascontiguousarray(X, np.float32)
        if rows.shape[1:] != (len(self.training.features),):
            raise ShicError(f"The forest reads rows of {len(self.training.features)} features.")
        votes = np.empty((len(rows), len(self.training.classes)))
        step = max(_WALKS_AT_ONCE // len(self.arrays["roots"]), 1)
        for first in range(0, len(rows), step):
            leaves = _leaves_reached(rows[first : first + step], self.arrays)
            votes[first : first + step] = self.arrays["leaves"].take(leaves, axis=0).mean(axis=0)
        return votes

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        return self.arrays["importances"]

    def to_arrays(self) -> Arrays:
        return self.arrays

    def load(self, arrays: Arrays) -> Self:
        """Every walk must be shown to end at a leaf."""
        width = len(self.training.features)
        roots = stored(arrays, "roots", np.int32, None)
        children = stored(arrays, "children", np.int32, None, 2)
        splits = len(children)
        features = stored(arrays, "features", np.int32, splits)
        leaves = stored(arrays, "leaves", np.float64, None, len(self.training.classes))
        for name, nodes in (("roots", roots), ("children", children)):
            require(((nodes >= -len(leaves)) & (nodes < splits)).all(), name)
        require(len(roots), "roots")
        require(((children < 0) | (children > np.arange(splits)[:, None])).all(), "children")
        require(((features >= 0) & (features < width)).all(), "features")
        require((leaves >= 0).all() and np.allclose(leaves.sum(axis=1), 1), "leaves")
        self.arrays = {
            "roots": roots,
            "children": children,
            "features": features,
            "thresholds": stored(arrays, "thresholds", np.float64, splits),
            "leaves": leaves,
            "importances": stored(arrays, "importances", np.float64, width),
        }
        return self
