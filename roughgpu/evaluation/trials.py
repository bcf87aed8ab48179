"""Runs each selection, classifier and baseline on each fold, and gathers their scores."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from roughgpu.evaluation import metrics
from roughgpu.evaluation.classifiers import by_codes, by_majority, by_raw_tree
from roughgpu.evaluation.fidelity import fidelity
from roughgpu.evaluation.folds import Fold, Folds
from roughgpu.evaluation.metrics import Predictions, Tally
from roughgpu.evaluation.other_rows import OtherRows
from roughgpu.evaluation.rebinning import GONE
from roughgpu.evaluation.rule_classifier import by_rules, without_classes
from roughgpu.evaluation.scores import Score, Selection
from roughgpu.evaluation.selections import EVERYTHING, GIVEN, Choice, SelectionMethod
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.utils import progress

R = TypeVar("R")


class Outcome(NamedTuple):
    selections: dict[str, Selection]
    baselines: dict[str, Score]
    class_sizes: dict[Any, int]
    notes: list[str]


@dataclass(frozen=True)
class Trials:
    table: DecisionTable
    selectors: Mapping[str, SelectionMethod]
    classifiers: Sequence[str]
    rule_options: Mapping[str, Any]
    seed: int

    def run(self, folds: Folds | OtherRows, with_fidelity: bool) -> Outcome:
        table, is_split = self.table, len(folds) > 1
        of_table = {label: _timed(partial(pick, table)) for label, pick in self.selectors.items()}
        kept: dict[str, list[tuple[Choice, float]]] = defaultdict(list)
        tallies: dict[str | None, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))

        def record(
            label: str | None, name: str, fold: Fold, work: Callable[[], Predictions]
        ) -> None:
            progress.report(f"{name} on {label or EVERYTHING}")
            predictions, seconds = _timed(work)
            tally = metrics.tally(fold, predictions, len(folds.classes), seconds)
            tallies[label][name].append(tally)

        for number, fold in enumerate(folds):
            with progress.within(f"Fold {number + 1} of {len(folds)}" if is_split else "Testing"):
                for label, pick in self.selectors.items():
                    timed = _timed(partial(pick, fold.resident)) if is_split else of_table[label]
                    kept[label].append(timed)
                    attributes = sorted(positions_of(table, timed[0].attributes))
                    for name in self.classifiers:
                        record(label, name, fold, partial(self._predict, name, fold, attributes))
                record(None, "majority", fold, partial(by_majority, fold))
                if self._wants_raw_tree and fold.training_cells.columns:
                    record(None, "raw_tree", fold, partial(by_raw_tree, fold, self.seed))

        def scores(label: str | None) -> dict[str, Score]:
            return {name: metrics.score(t, folds.classes) for name, t in tallies[label].items()}

        selections = {}
        for label, ((attributes_kept, taken), _) in of_table.items():
            choices, times = zip(*kept[label], strict=True)
            by_fold, taken_by_fold = zip(*choices, strict=True)
            is_compared = with_fidelity and label != EVERYTHING
            selections[label] = Selection(
                attributes_kept,
                by_fold,
                sum(times) / len(folds),
                scores(label),
                fidelity(table, attributes_kept) if is_compared else None,
                self.selectors[label].method,
                taken,
                taken_by_fold,
            )
        baselines = scores(None)
        sizes = map(sum, zip(*(tally.rows for tally in tallies[None]["majority"]), strict=True))
        class_sizes = {q: int(size) for q, size in zip(folds.classes, sizes, strict=True) if size}
        return Outcome(selections, baselines, class_sizes, self._notes(selections, baselines))

    @property
    def _wants_raw_tree(self) -> bool:
        """Whether there is a tree to compare with, and any bins that were learnt from the rows."""
        learnt = self.table.origin.attributes if self.table.origin else ()
        return "tree" in self.classifiers and not self.table.cuts.keys().isdisjoint(learnt)

    def _predict(self, classifier: str, fold: Fold, attributes: Sequence[int]) -> Predictions:
        is_trivial = not attributes or len(fold.classes) == 1
        if classifier != "rules":
            if is_trivial:
                return by_majority(fold)
            return by_codes(classifier, fold, attributes, self.seed)
        absent = {*self.table.classes} - {*fold.training.classes}
        if is_trivial or (options := without_classes(self.rule_options, [*absent])) is None:
            return by_majority(fold)._replace(n_rules=0)
        return by_rules(fold, attributes, options)

    def _notes(
        self, selections: Mapping[str, Selection], baselines: Mapping[str, Score]
    ) -> list[str]:
        notes = []
        for label, selection in selections.items():
            n_folds = len(selection.by_fold)
            if n_empty := selection.by_fold.count(()):
                where = (
                    f" in {n_empty:,} of the {n_folds:,} folds. There," if n_folds > 1 else ", so"
                )
                notes.append(
                    f"{label!r} kept no attribute{where} each classifier predicts the largest "
                    "class."
                )
            if selection.method == GIVEN and n_folds > 1:
                notes.append(
                    f"If the attributes of {label!r} were chosen by looking at these rows, its "
                    "scores are too high."
                )
        if self._wants_raw_tree and "raw_tree" not in baselines:
            notes.append(f"No tree on the raw columns shows what the bins cost, since {GONE}.")
        return notes


def _timed(work: Callable[[], R]) -> tuple[R, float]:
    start = perf_counter()
    return work(), perf_counter() - start
