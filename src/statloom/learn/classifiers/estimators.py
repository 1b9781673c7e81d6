"""The five classifiers as scikit-learn estimators, with Weka's default settings.

A frame's numeric columns are numbers and all others are labels; in an array, `nominal` lists the
columns that hold labels. Missing values stay as they are.

>>> import polars as pl
>>> days = pl.DataFrame({"sky": ["sun", "sun", "sun", "rain", "rain", "rain"]})
>>> print(J48().fit(days, ["out", "out", "out", "in", "in", "in"]).describe())
sky = rain: in (3)
sky = sun: out (3)
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from statloom.errors import BadOption, Unreadable
from statloom.files import check_format
from statloom.learn.classifiers import bayes, logistic, neighbours, rules, tree
from statloom.learn.classifiers.coded import Layout
from statloom.learn.classifiers.inputs import as_frame, class_codes
from statloom.learn.classifiers.storage import stored, unstored

FORMAT_VERSION = 1


class _Classifier(ClassifierMixin, BaseEstimator):
    name: ClassVar[str]
    _method: ModuleType
    nominal: Sequence[int] | None

    def fit(self, X: Any, y: Any) -> Self:
        frame = as_frame(self, X, self.nominal)
        self.classes_, codes = class_codes(y, frame.height)
        self.layout_ = Layout.of(frame)
        settings = self.get_params()
        del settings["nominal"]
        _check_settings(settings)
        table = self.layout_.code(frame)
        self.state_ = self._method.fit(table, codes, len(self.classes_), **settings)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = self.layout_.code(as_frame(self, X, self.nominal, self.layout_))
        return self._method.probabilities(self.state_, table)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def describe(self) -> str:
        """What was learned, as text: the tree, the rules or the figures."""
        check_is_fitted(self)
        return self._method.describe(self.state_, self.layout_, list(map(str, self.classes_)))

    def to_data(self) -> dict[str, Any]:
        """The fitted classifier as JSON data, for `classifier_from_data`."""
        check_is_fitted(self)
        return {
            "format_version": FORMAT_VERSION,
            "classifier": self.name,
            "settings": self.get_params(),
            "classes": self.classes_.tolist(),
            "columns": [list(column) for column in self.layout_.columns],
            "state": stored(self.state_),
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NaiveBayes(_Classifier):
    """Naive Bayes, with a normal curve for each numeric column and class."""

    name = "naive-bayes"
    _method = bayes

    def __init__(self, nominal: Sequence[int] | None = None) -> None:
        self.nominal = nominal


class Logistic(_Classifier):
    """Multinomial logistic regression, with a ridge on the standardised columns."""

    name = "logistic"
    _method = logistic

    def __init__(
        self, ridge: float = 1e-8, max_iterations: int = 200, nominal: Sequence[int] | None = None
    ) -> None:
        self.ridge = ridge
        self.max_iterations = max_iterations
        self.nominal = nominal


class IBk(_Classifier):
    """Nearest neighbours, on columns scaled to their range."""

    name = "ibk"
    _method = neighbours

    def __init__(self, n_neighbours: int = 1, nominal: Sequence[int] | None = None) -> None:
        self.n_neighbours = n_neighbours
        self.nominal = nominal


class _Pruned(_Classifier):
    def __init__(
        self, confidence: float = 0.25, min_leaf: int = 2, nominal: Sequence[int] | None = None
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.nominal = nominal


class J48(_Pruned):
    """A C4.5 decision tree. Lower `confidence` prunes more; a branch needs `min_leaf` rows."""

    name = "j48"
    _method = tree


class PART(_Pruned):
    """A list of rules from partial C4.5 trees, with the settings of `J48`."""

    name = "part"
    _method = rules


ESTIMATORS: dict[str, type[_Classifier]] = {
    kind.name: kind for kind in (NaiveBayes, Logistic, IBk, J48, PART)
}

_RANGES = {
    "confidence": (1e-9, 0.5),
    "min_leaf": (1, np.inf),
    "n_neighbours": (1, np.inf),
    "ridge": (0, np.inf),
    "max_iterations": (1, np.inf),
}


def _check_settings(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        low, high = _RANGES[name]
        if not low <= value <= high:
            raise BadOption(f"{name} must lie between {low:g} and {high:g}, but is {value}.")


def classifier_from_data(data: dict[str, Any]) -> _Classifier:
    """The fitted classifier that `to_data` described."""
    check_format(data, FORMAT_VERSION, "The stored classifier")
    try:
        model = ESTIMATORS[data["classifier"]](**data["settings"])
        model.classes_ = np.array(data["classes"])
        model.layout_ = Layout.from_data(data["columns"])
        model.n_features_in_ = len(model.layout_.columns)
        model.state_ = unstored(data["state"])
        sound = model._method.is_sound(model.state_, model.layout_.levels, len(model.classes_))
    except KeyError, TypeError, ValueError, IndexError, AttributeError:
        sound = False
    # The kernels do not check their indices, so a damaged file must not reach them.
    if not sound:
        raise Unreadable("The stored classifier is damaged. Restore it or fit it again.")
    return model
