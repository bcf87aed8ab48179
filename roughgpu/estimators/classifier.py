"""Rules as a classifier."""

import math
from numbers import Integral
from typing import Any, Self

from sklearn.base import ClassifierMixin

from roughgpu.backends.config import config_context
from roughgpu.errors import InputError
from roughgpu.estimators.base import TableEstimator, whole_weights
from roughgpu.reducts.api import reduce
from roughgpu.rules.api import induce_rules
from roughgpu.rules.results import class_array
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray


@public
class RuleClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Predicts by rules. The parameters are those of ``induce_rules`` and of a table.

    With ``reduct=True``, the rules use only the default reduct's attributes.

    Attributes:
        rules_: The ``RuleSet``.
        classes_: The classes, in the order of ``predict_proba``.
    """

    def __init__(
        self,
        method: str = "covering",
        *,
        kind: str = "certain",
        quality: str | None = None,
        min_support: float = 0,
        max_length: int | None = None,
        reduct: bool = False,
        discretize: str = "quantile",
        bins: int = 10,
        nominal: Any = None,
        identifiers: str = "drop",
        backend: str | None = None,
    ) -> None:
        self.method, self.kind, self.quality = method, kind, quality
        self.min_support, self.max_length, self.reduct = min_support, max_length, reduct
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.identifiers, self.backend = identifiers, backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights, least = whole_weights(sample_weight), self.min_support
        if isinstance(least, Integral) and weights.scale != 1:
            least = math.ceil(least * weights.scale)
            if least > weights.counts.sum():
                raise InputError(
                    f"min_support={self.min_support} is more than all the weights add up to. "
                    "Give it as a share, as 0.01."
                )
        with config_context(backend=self.backend):
            table = self._table(X, y, weights, self.identifiers)
            self.rules_ = induce_rules(
                table,
                self.method,
                kind=self.kind,
                attributes=reduce(table) if self.reduct else None,
                quality=self.quality,
                min_support=least,
                max_length=self.max_length,
            )
        self.classes_ = class_array(table.classes)
        return self

    def predict(self, X: Any) -> HostArray:
        rows = self._named(self._new_rows(X))
        return self.rules_.predict(rows)

    def predict_proba(self, X: Any) -> HostArray:
        """Each class's share of the votes."""
        rows = self._named(self._new_rows(X))
        return self.rules_.predict_proba(rows)
