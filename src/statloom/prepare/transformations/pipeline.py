"""Steps on named columns, as a scikit-learn transformer and as a file.

>>> import polars as pl
>>> ages = pl.DataFrame({"age": [20.0, None, 40.0]})
>>> fill = Preparation([("mean-imputation", ["age"])])
>>> fill.fit_transform(ages, ["a", "b", "a"])["age"].to_list()
[20.0, 30.0, 40.0]
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from statloom.errors import BadOption, NotFound, Unreadable, Unsuitable, choices_hint, listing
from statloom.files import check_format, read_versioned, to_json
from statloom.learn.classifiers.coded import Layout
from statloom.learn.classifiers.estimators import classifier_from_data
from statloom.learn.classifiers.inputs import as_frame, class_codes
from statloom.learn.classifiers.storage import stored, unstored
from statloom.prepare.transformations.base import RowTransformation, Target
from statloom.prepare.transformations.catalogue import BUILT_IN, catalogue
from statloom.prepare.transformations.document import (
    FORMAT_VERSION,
    PIPELINE_FILE,
    document_of,
    steps_in,
)
from statloom.prepare.transformations.steps import (
    Change,
    FittedStep,
    Step,
    apply_steps,
    fit_steps,
    layout_after,
    sentence,
)


class Preparation(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Pre-processing steps: pairs of a transformation's name and the columns that it takes.

    Columns that no step names pass through. The result is a Polars frame of numbers and labels.
    `transformations` holds any of your own that the steps name. A scikit-learn pipeline cannot
    change the rows, so steps that do need `fit_resample` or `PreparedClassifier`.
    """

    def __init__(
        self,
        steps: Sequence[tuple[str, Sequence[str]]] = (),
        transformations: Sequence[Any] = (),
    ) -> None:
        self.steps = steps
        self.transformations = transformations

    @classmethod
    def load(cls, path: str | Path, transformations: Sequence[Any] = ()) -> Self:
        """The unfitted steps in a `pipeline.json`, or in the folder that holds one."""
        path = Path(path, PIPELINE_FILE) if Path(path).is_dir() else Path(path)
        document = read_versioned(path, FORMAT_VERSION)
        try:
            loaded = cls(steps_in(document), transformations)
        except KeyError, TypeError:
            raise Unreadable(
                f"{path} holds no steps. Give the {PIPELINE_FILE} of advise."
            ) from None
        loaded.describe()
        return loaded

    def to_json(self) -> str:
        """The unfitted steps, as `load` reads them."""
        return to_json(document_of(self.steps))

    @property
    def columns(self) -> list[str]:
        """The columns that the steps name."""
        return list(dict.fromkeys(name for _, taken in self.steps for name in taken))

    def describe(self) -> list[str]:
        return [sentence(step, self.columns) for step in self._resolved(self.columns)]

    def _resolved(self, names: Sequence[str]) -> list[Step]:
        known, place = catalogue(self.transformations), {name: j for j, name in enumerate(names)}
        if absent := [name for name in self.columns if name not in place]:
            raise NotFound(f"The steps need columns that the table lacks: {listing(absent)}.")
        for name, _ in self.steps:
            if name not in known:
                raise NotFound(f"There is no transformation {name!r}. {choices_hint(name, known)}")
        return [
            Step(known[name], tuple(map(place.__getitem__, taken))) for name, taken in self.steps
        ]

    def _fit(self, X: Any, y: Any, *, resampling: bool) -> tuple[pl.DataFrame, np.ndarray]:
        frame = as_frame(self, X, None)
        steps = self._resolved(frame.columns)
        for each, _ in steps:
            if isinstance(each, RowTransformation) and not resampling:
                raise BadOption(
                    f"{each.name} changes the training rows, which a transformer cannot do. "
                    "Use PreparedClassifier(preparation, classifier), or fit_resample."
                )
            if each.supervised and y is None:
                raise BadOption(f"{each.name} learns from the classes. Pass y.")
        classes, codes = class_codes(np.zeros(frame.height) if y is None else y, frame.height)
        self.layout_ = Layout.of(frame)
        table = self.layout_.code(frame)
        self.fitted_, result, rows = fit_steps(steps, table, Target(codes, len(classes)))
        for step in self.fitted_:
            if not step.changes:
                each = step.transformation
                raise Unsuitable(
                    f"{each.name} takes {'labels' if each.nominal else 'numbers'}, and none of "
                    "its columns holds them here. Clean the table, or ask for advice on it again."
                )
        self.output_ = layout_after(self.fitted_, self.layout_)
        return self.output_.frame(result), rows

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X, y, resampling=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pl.DataFrame:
        return self._fit(X, y, resampling=False)[0]

    def fit_resample(self, X: Any, y: Any) -> tuple[pl.DataFrame, np.ndarray]:
        """Fit, and give the rows and classes to train on."""
        frame, rows = self._fit(X, y, resampling=True)
        return frame, np.asarray(y)[rows]

    def transform(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        table = self.layout_.code(as_frame(self, X, None, self.layout_))
        return self.output_.frame(apply_steps(self.fitted_, table))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.output_.names, dtype=object)

    def to_data(self) -> dict[str, Any]:
        """The fitted steps as JSON data, for `from_data`."""
        check_is_fitted(self)
        if own := [name for name, _ in self.steps if name not in BUILT_IN]:
            raise Unsuitable(f"A saved model holds no code, so it cannot hold {listing(own)}.")
        fitted = [
            [each.name, [[places, stored(state)] for places, state in changes]]
            for each, changes in self.fitted_
        ]
        columns = [list(column) for column in self.layout_.columns]
        return document_of(self.steps) | {"columns": columns, "fitted": fitted}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        check_format(data, FORMAT_VERSION, "The stored preparation")
        known: dict[str, Any] = BUILT_IN
        try:
            restored = cls(steps_in(data))
            restored.layout_ = Layout.from_data(data["columns"])
            restored.n_features_in_ = len(restored.layout_.columns)
            restored.fitted_ = [
                FittedStep(known[name], [Change(at, unstored(state)) for at, state in changes])
                for name, changes in data["fitted"]
            ]
            restored.output_ = layout_after(restored.fitted_, restored.layout_)
        except KeyError, TypeError, ValueError, IndexError:
            raise Unreadable("The stored preparation is damaged. Fit it again.") from None
        return restored

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class PreparedClassifier(ClassifierMixin, BaseEstimator):
    """A preparation and a classifier, fitted together so that cross-validation cannot leak."""

    def __init__(self, preparation: Preparation, classifier: Any) -> None:
        self.preparation = preparation
        self.classifier = classifier

    def fit(self, X: Any, y: Any) -> Self:
        self.preparation_ = clone(self.preparation)
        self.classifier_ = clone(self.classifier).fit(*self.preparation_.fit_resample(X, y))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.classifier_.predict(self.preparation_.transform(X))

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        found = self.classifier_.predict_proba(self.preparation_.transform(X))
        # Instance selection can leave a rare class without rows.
        chances = np.zeros((len(found), len(self.classes_)))
        chances[:, self.classes_.searchsorted(self.classifier_.classes_)] = found
        return chances

    def describe(self) -> str:
        return self.classifier_.describe()

    def to_data(self) -> dict[str, Any]:
        check_is_fitted(self)
        return {
            "classes": self.classes_.tolist(),
            "preparation": self.preparation_.to_data(),
            "classifier": self.classifier_.to_data(),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        parts = Preparation.from_data(data["preparation"]), classifier_from_data(data["classifier"])
        restored = cls(*parts)
        restored.preparation_, restored.classifier_ = parts
        restored.classes_ = np.array(data["classes"])
        return restored
