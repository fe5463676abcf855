"""A user's scikit-learn estimator. Only clones of it are ever fitted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from reportgen.errors import ReportgenError

Predictor = Callable[[pd.DataFrame], np.ndarray]

_ABOUT_COLUMNS = ("categorical_features", "monotonic_cst", "interaction_cst")
_ROWS_PROBED = 300
_MOST_STEPS_NAMED = 4
_LONGEST_COMPLAINT = 300


@dataclass(frozen=True)
class UserModel:
    """What `model=` was given, and the frames as the user had them, whose types a Pipeline may rely on."""

    estimator: Any
    frame: pd.DataFrame | None = None
    row_names: pd.Index | None = None  # what the table calls the frame's rows
    labels: dict[str, Any] | None = None  # the frame's own label for each of the table's columns

    def __post_init__(self) -> None:
        is_instance = not isinstance(self.estimator, type)
        if not (is_instance and all(hasattr(self.estimator, name) for name in ("fit", "predict", "get_params"))):
            raise ReportgenError("model-not-an-estimator", kind=type(self.estimator).__name__)

    @property
    def name(self) -> str:
        """Only the names of classes, since parameters can hold data."""
        steps = [step for _, step in getattr(self.estimator, "steps", ())][-_MOST_STEPS_NAMED:]
        inner = ", ".join(type(step).__name__ for step in steps if hasattr(step, "fit"))
        return type(self.estimator).__name__ + (f"({inner})" if inner else "")

    def _holds(self, *kinds: type) -> bool:
        return any(isinstance(part, kinds) for part in (self.estimator, *self.estimator.get_params().values()))

    @property
    def picks_columns(self) -> bool:
        from sklearn.compose import ColumnTransformer

        return self._holds(ColumnTransformer)

    @property
    def prepares_its_input(self) -> bool:
        """Whether it is to be given the columns as they are. Anything else gets numbers only."""
        from sklearn.pipeline import Pipeline

        return self._holds(Pipeline)

    @property
    def takes_own_columns(self) -> bool:
        return self.prepares_its_input or self._refers_to_columns or hasattr(self.estimator, "feature_names_in_")

    @property
    def _refers_to_columns(self) -> bool:
        """By name or place, neither of which would hold once categories became columns of 0 and 1."""
        parameters = self.estimator.get_params().items()
        values = [value for name, value in parameters if name.rpartition("__")[2] in _ABOUT_COLUMNS]
        return any(value is not None and not isinstance(value, str) for value in values)

    @property
    def takes_blanks(self) -> bool:
        from sklearn.utils import get_tags

        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return self.prepares_its_input or (has_tags and get_tags(self.estimator).input_tags.allow_nan)

    @property
    def is_classifier(self) -> bool:
        from sklearn.base import is_classifier

        return hasattr(self.estimator, "predict_proba") or (
            hasattr(self.estimator, "__sklearn_tags__") and bool(is_classifier(self.estimator))
        )

    @property
    def lacks_chances(self) -> bool:
        return self.is_classifier and not hasattr(self.estimator, "predict_proba")

    def prototype(self, seed: int, labels: Sequence[Any]) -> Any:
        """A clone that gives the same answer each time, takes the columns of `labels`, and gives chances."""
        from sklearn.base import clone
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.compose import make_column_transformer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder

        with complaints():
            model = clone(self.estimator)
        # A frozen part is not cloned, and so would bring what it learnt from these very rows into every fold.
        own = {id(part) for part in (self.estimator, *self.estimator.get_params().values()) if hasattr(part, "fit")}
        if any(id(part) in own for part in (model, *model.get_params().values())):
            raise ReportgenError("estimator-frozen")
        unseeded = [k for k, v in model.get_params().items() if k.rpartition("__")[2] == "random_state" and v is None]
        model.set_params(**dict.fromkeys(unseeded, seed))
        if labels:
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            model = make_pipeline(make_column_transformer((encoder, list(labels)), remainder="passthrough"), model)
        return CalibratedClassifierCV(model, ensemble=False) if self.lacks_chances else model


@contextmanager
def complaints() -> Iterator[None]:
    """What the user's estimator raises is a fault of the input, and no crash of the audit."""
    try:
        yield
    except Exception as error:
        detail = " ".join(str(error).split())[:_LONGEST_COMPLAINT]
        raise ReportgenError("estimator-failed", kind=type(error).__name__, detail=detail) from error


@dataclass(frozen=True)
class Estimator:
    """The estimator with the rows in use, in their order."""

    prototype: Any
    x: pd.DataFrame
    y: np.ndarray  # for a classifier, the user's own labels
    event: Any  # the label whose chance is predicted; None for a regressor
    labels: dict[str, Any]  # the column of `x` for each predictor
    test_x: pd.DataFrame | None = None

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, x=self.x.iloc[rows], y=self.y[rows])

    def fit(self, rows: np.ndarray) -> Predictor:
        from sklearn.base import clone

        if self.event is not None and len(set(self.y[rows].tolist())) < 2:
            return lambda x: np.full(len(x), float(self.y[rows][0] == self.event))
        with complaints():
            model = clone(self.prototype).fit(self.x.iloc[rows], self.y[rows])

        def predict(x: pd.DataFrame) -> np.ndarray:
            with complaints():
                if self.event is None:
                    means = np.asarray(model.predict(x.copy()), dtype=float).reshape(len(x))
                else:
                    means = np.asarray(model.predict_proba(x.copy()), float)[:, list(model.classes_).index(self.event)]
            if not np.isfinite(means).all():
                raise ReportgenError("estimator-predicts-blanks")
            return means

        return predict

    @cached_property
    def whole(self) -> Predictor:
        return self.fit(np.arange(len(self.y)))

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.whole(self.x)

    def shuffled(self, rows: np.ndarray, name: str, generator: np.random.Generator) -> pd.DataFrame:
        """Some rows, with one predictor's values drawn from any of the rows."""
        return self._with_values(rows, name, generator.integers(len(self.x), size=len(rows)))

    def _with_values(self, rows: np.ndarray, name: str, donors: np.ndarray) -> pd.DataFrame:
        x, label = self.x.iloc[rows].copy(), self.labels[name]
        x[label] = self.x[label].iloc[donors].set_axis(x.index)
        return x

    def ignored(self) -> list[str]:
        """The predictors whose values change no prediction, such as those that a ColumnTransformer drops."""
        generator = np.random.default_rng(0)
        rows = generator.choice(len(self.x), min(len(self.x), _ROWS_PROBED), replace=False)
        usual = self.whole(self.x.iloc[rows])

        def is_ignored(name: str) -> bool:
            # From the distinct values, so that a rare one is tried too.
            donors = np.flatnonzero(~self.x[self.labels[name]].astype(str).duplicated())
            probe = self._with_values(rows, name, generator.choice(donors, len(rows)))
            return np.allclose(self.whole(probe), usual, rtol=1e-12, atol=0)

        return list(filter(is_ignored, self.labels))
