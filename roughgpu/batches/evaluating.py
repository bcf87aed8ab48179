"""Cross-validates the methods of one table, one at a time, and does what they share once."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from roughgpu.approximations.api import region_sizes
from roughgpu.evaluation.api import folds_for, seed_of_trees
from roughgpu.evaluation.results import Evaluation
from roughgpu.evaluation.scores import Selection
from roughgpu.evaluation.selections import EVERYTHING, Choice, SelectionMethod
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_has_decision
from roughgpu.utils.memory import free_bytes

FOLD_CELL_BYTES = 16
"""The most that a fold holds for a cell of the table: its code, and its raw value."""
KEPT_BYTES, KEPT_FRACTION = 1 << 30, 0.1
"""Folds are kept between methods if they take at most so much, and this part of the free memory."""


class Study:
    """A table's folds for each repeat, and the baselines on them.

    Repeat ``r``, counted from 0, is what ``evaluate`` gives with the seed plus ``r``.
    """

    def __init__(self, table: DecisionTable, settings: Mapping[str, Any]) -> None:
        from roughgpu.evaluation.trials import Trials  # which imports scikit-learn

        check_has_decision(table, "evaluate")
        seed, classifiers, n_folds = settings["seed"], settings["classifiers"], settings["folds"]
        tested = sample_of(table, settings.get("max_rows"), seed)
        n_cells = settings["repeats"] * n_folds * tested.n_rows * len(tested.attributes)
        has_room = FOLD_CELL_BYTES * n_cells <= min(KEPT_BYTES, KEPT_FRACTION * free_bytes())
        rules, fidelity = settings.get("rules", {}), settings.get("fidelity")
        self._is_sampled, self._repeats = tested is not table, list[Trials]()
        for repeat in range(settings["repeats"]):
            rng = np.random.default_rng(seed + repeat)
            folds = folds_for(tested, classifiers, n_folds, rng, "split_weights" in settings)
            if has_room:
                folds.keep()
            trials = Trials(tested, folds, classifiers, rules, seed_of_trees(rng), fidelity)
            self._repeats.append(trials)
        self._baseline = {EVERYTHING: trials.candidate(SelectionMethod(EVERYTHING, {}))}
        for trials in self._repeats:  # so that no method's time limit pays for the baselines
            trials.run(self._baseline)

    def evaluation(self, label: str, pick: SelectionMethod, choice: Choice) -> dict[str, Any]:
        """The stored evaluation of a method, which has made its ``choice`` of the whole table."""
        candidate = self._repeats[0].candidate(pick, None if self._is_sampled else choice)
        repeats = [trials.run({**self._baseline, label: candidate}) for trials in self._repeats]
        return {
            "selection": _means([repeat[label] for repeat in repeats]),
            "baseline": _means([repeat[EVERYTHING] for repeat in repeats]),
            "majority": fmean(repeat.baselines["majority"].accuracy for repeat in repeats),
            "correlation": candidate.fidelity and candidate.fidelity.to_dict()["correlation"],
            "repeats": [_stored(repeat) for repeat in repeats],
        }


def sample_of(table: DecisionTable, max_rows: int | None, seed: int) -> DecisionTable:
    """At most so many rows, drawn at random and left in their order."""
    if max_rows is None or table.n_rows <= max_rows:
        return table
    rows = np.sort(np.random.default_rng(seed).choice(table.n_rows, max_rows, replace=False))
    return table.take(rows if table.input_rows is None else table.input_rows[rows])


def ranker_fields(table: DecisionTable, choice: Choice) -> dict[str, Any]:
    """Those fields of a reduct that the best attributes of a ranking have too."""
    positive = sum(lower for _, lower, _ in region_sizes(table, choice.attributes))
    return {
        "attributes": list(choice.attributes),
        "attributes_before": len(table.attributes),
        "decision": table.decision,
        "rows": table.n_rows,
        "total_weight": table.total_weight,
        "method": choice.method,
        "backend": choice.backend,
        "dependency": positive / table.total_weight,
    }


def _means(repeats: Sequence[Selection]) -> dict[str, Any]:
    def by_classifier(measure: str) -> dict[str, float]:
        return {
            name: fmean(getattr(repeat.scores[name], measure) for repeat in repeats)
            for name in repeats[0].scores
        }

    return {name: by_classifier(name) for name in ("accuracy", "balanced_accuracy")} | {
        name: fmean(getattr(repeat, name) for repeat in repeats)
        for name in ("n_attributes", "stability", "seconds")
    }


def _stored(evaluation: Evaluation) -> dict[str, Any]:
    """The names of all attributes are left out, since a wide table has too many for each fold."""
    fields = evaluation.to_dict()
    for name in "attributes", "by_fold":
        del fields["selections"][EVERYTHING][name]
    return fields
