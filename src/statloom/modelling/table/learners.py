"""Fitted models that take a typed frame, and credit each prediction to its columns."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from statloom.modelling.blend import Model
from statloom.modelling.explain import group_contributions
from statloom.modelling.stored import model_from_dict
from statloom.prepare.encoding.columns import days
from statloom.prepare.encoding.encoder import Encoder

CELLS_AT_ONCE = 4_000_000


class Learner(Protocol):
    def raw(self, frame: pl.DataFrame) -> np.ndarray: ...

    def explained(self, frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Raw scores, and their parts: (rows, columns), or (rows, classes, columns)."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Encoded:
    """A model of encoded features. `balance` makes a model of the mean match the total."""

    encoder: Encoder
    model: Model
    balance: float = 0.0

    def _matrices(self, frame: pl.DataFrame) -> Any:
        rows = max(CELLS_AT_ONCE // len(self.encoder.features), 100)
        return map(self.encoder.encode, frame.iter_slices(rows))

    def raw(self, frame: pl.DataFrame) -> np.ndarray:
        return np.concatenate([self.model.raw(X) for X in self._matrices(frame)]) + self.balance

    def explained(self, frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        sources, n_columns = self.encoder.sources, len(self.encoder.columns)
        raws, parts = [], []
        for X in self._matrices(frame):
            raws.append(self.model.raw(X))
            parts.append(group_contributions(self.model.contributions(X), sources, n_columns))
        return np.concatenate(raws) + self.balance, np.concatenate(parts)

    def to_dict(self) -> dict[str, Any]:
        parts = {"encoder": self.encoder.to_dict(), "model": self.model.to_dict()}
        return {"type": "encoded", "balance": self.balance, **parts}


def without_dates(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(days(column) for column in frame if column.dtype.is_temporal())


def with_plain_types(frame: pl.DataFrame) -> pl.DataFrame:
    """A prepared frame, with its categories as text and its gaps as nulls."""
    return pl.DataFrame(
        column.cast(pl.Float64).fill_nan(None) if column.dtype.is_numeric() else column.cast(str)
        for column in frame
    )


def usual_values(frame: pl.DataFrame) -> dict[str, Any]:
    """Each column's median or commonest value."""
    return {
        column.name: column.median()
        if column.dtype.is_numeric()
        else column.drop_nulls().mode().sort().first()
        for column in without_dates(frame)
    }


@dataclass(frozen=True)
class Opaque:
    """One of the adviser's classifiers, or a model behind the adviser's preparation.

    Neither adds up by column, so a column's contribution is how far the score moves when its
    cell is given the usual value.
    """

    n_classes: int
    usual: dict[str, Any]
    preparation: Any = None
    classifier: Any = None
    encoded: Encoded | None = None

    def raw(self, frame: pl.DataFrame) -> np.ndarray:
        frame = without_dates(frame)
        if self.preparation is not None:
            frame = self.preparation.transform(frame)
        if self.encoded is not None:
            return self.encoded.raw(with_plain_types(frame))
        # The classifier knows only the classes in its training rows.
        chances = np.full((frame.height, self.n_classes), 1e-6)
        chances[:, np.asarray(self.classifier.classes_)] += self.classifier.predict_proba(frame)
        logs = np.log(chances)
        return logs if self.n_classes > 2 else logs[:, 1] - logs[:, 0]

    def explained(self, frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        frame = without_dates(frame)
        raw = self.raw(frame)
        changes = [
            raw - self.raw(frame.with_columns(pl.lit(self.usual[name], dtype).alias(name)))
            for name, dtype in frame.schema.items()
        ]
        return raw, np.stack(changes, axis=-1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "type": "opaque",
            "n_classes": self.n_classes,
            "usual": self.usual,
            "preparation": None if self.preparation is None else self.preparation.to_data(),
            "classifier": None if self.classifier is None else self.classifier.to_data(),
            "encoded": None if self.encoded is None else self.encoded.to_dict(),
        }


def learner_from_dict(stored: dict[str, Any]) -> Any:
    if stored["type"] != "opaque":
        encoder = Encoder.from_dict(stored["encoder"])
        return Encoded(encoder, model_from_dict(stored["model"]), stored["balance"])
    from statloom.learn.classifiers.estimators import classifier_from_data
    from statloom.prepare.transformations.pipeline import Preparation

    return Opaque(
        stored["n_classes"],
        stored["usual"],
        stored["preparation"] and Preparation.from_data(stored["preparation"]),
        stored["classifier"] and classifier_from_data(stored["classifier"]),
        stored["encoded"] and learner_from_dict(stored["encoded"]),
    )
